#include "sync/state/shelf.hpp"

#include "base/records.hpp"

namespace stage {

void Shelf::add(ShelvedFolder& folder, std::string_view name, const Record& record) {
  if (&folder != filling_) finish();
  filling_ = &folder;
  encoded_.clear();
  append_sized(encoded_, name);
  encoding::put(encoded_, record);
  spool_.add(encoded_);
}

void Shelf::finish() {
  if (filling_ == nullptr) return;
  const std::size_t end = spool_.end_block();
  std::exchange(filling_, nullptr)->shelved.emplace_back(std::exchange(first_block_, end), end);
}

FolderRecords& Shelf::take_down(ShelvedFolder& folder) const {
  for (const auto& [first, end] : std::exchange(folder.shelved, {})) {
    for (ByteSpool::Reader reader(spool_, first, end); auto encoded = reader.next();) {
      const std::string_view name = take_sized(*encoded);
      Record record;
      encoding::take(*encoded, record);
      folder.agreed.try_emplace(folder.agreed.end(), std::string(name), std::move(record));
    }
  }
  return folder;
}

std::shared_ptr<const FolderRecords> Shelf::whole(const ShelvedFolder& folder) const {
  if (folder.shelved.empty()) return {std::shared_ptr<void>(), &folder};
  const auto copy = std::make_shared<ShelvedFolder>(folder);
  take_down(*copy);
  return copy;
}

}  // namespace stage
