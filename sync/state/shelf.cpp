#include "sync/state/shelf.hpp"

#include "base/records.hpp"
#include "base/units.hpp"

namespace stage {

void Shelf::add(ShelvedFolder& folder, std::string_view name, const Record& record) {
  if (batch_.empty() || batch_.back().first != &folder) batch_.emplace_back(&folder, "");
  encoded_.clear();
  append_sized(encoded_, name);
  encoding::put(encoded_, record);
  append_sized(batch_.back().second, encoded_);
  if ((batch_bytes_ += encoded_.size()) >= kMiB) hand_over();
}

void Shelf::hand_over() {
  if (putting_away_.valid()) putting_away_.get();
  batch_bytes_ = 0;
  putting_away_ = std::async(std::launch::async,
                             [this, batch = std::exchange(batch_, {})] { put_away(batch); });
}

void Shelf::finish() {
  if (putting_away_.valid()) putting_away_.get();
  put_away(std::exchange(batch_, {}));
}

void Shelf::put_away(const Batch& batch) {
  for (const auto& [folder, records] : batch) {
    for (std::string_view rest = records; !rest.empty();) spool_.add(take_sized(rest));
    const std::size_t end = spool_.end_block();
    folder->shelved.emplace_back(std::exchange(next_block_, end), end);
  }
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
