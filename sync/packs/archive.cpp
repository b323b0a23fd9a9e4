#include "sync/packs/archive.hpp"

#include <cerrno>

#include "base/paths.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/packs/archive_reading.hpp"

namespace stage::backup {
namespace {

std::string_view key_of(std::string_view path) { return path.substr(1); }

}  // namespace

Archive::Archive(Transport& place, std::string name, ByName<ArchivedItem> items)
    : place_(place), name_(std::move(name)), items_(std::move(items)) {
  const auto imply = [this](std::string_view path) {
    if (items_.contains(path)) return false;
    items_[std::string(path)].item = {std::string(path), Kind::folder, 0755, {0, wall_clock()}};
    return true;
  };
  imply("");
  for (const auto& [key, archived] : items_) {
    for (std::string_view above = parent_of(key); imply(above);) above = parent_of(above);
  }
}

Entry Archive::entry_for(const Item& item) {
  return {.name = std::string(name_of(item.path)),
          .kind = item.kind,
          .mode = item.mode,
          .stamp = {item.stamp.size, item.stamp.mtime, item.digest.low},
          .target = item.target};
}

std::string Archive::add_copy(const Item& item, Location location) {
  return add({item, {std::move(location)}});
}

std::string Archive::add(ArchivedItem item) {
  const std::string key = std::to_string(items_.size());
  items_.emplace(key, std::move(item));
  return '/' + key;
}

Resolved Archive::root() const { return {.path = "/", .entry = entry_for(items_.at("").item)}; }

Result<std::vector<Result<Resolved>>> Archive::resolve(const std::vector<std::string>& paths,
                                                       const Cancel& cancel) {
  // The place below measures its link on its first lookup, and may have a new link by now.
  STAGE_TRY(place_.resolve({name_}, cancel));
  return std::vector<Result<Resolved>>(paths.size(), root());
}

Status Archive::list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) {
  while (const auto request = folders.pop(cancel)) {
    const std::string_view folder = key_of(request->path);
    const std::string prefix = folder.empty() ? "" : std::string(folder) + '/';
    Listing listing;
    for (auto at = items_.upper_bound(prefix);
         at != items_.end() && at->first.starts_with(prefix);) {
      const std::size_t slash = at->first.find('/', prefix.size());
      if (slash == std::string::npos) {
        listing.push_back(entry_for((at++)->second.item));
      } else {
        // '0' is the byte after '/', so this steps over a whole subfolder.
        at = items_.lower_bound(at->first.substr(0, slash) + '0');
      }
    }
    sink.on_seen(listing.size());
    sink.on_listed(request->job, std::move(listing));
  }
  return cancel.requested() ? cancelled_error() : Status{};
}

Status Archive::get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) {
  return read_archived({place_, items_, mutex_, keeps_order_}, files, sink, cancel);
}

Status Archive::put(Queue<Piece>& /*pieces*/, WriteSink& /*sink*/, const Cancel& /*cancel*/) {
  return error_from_errno(EROFS);
}

Status Archive::apply(const std::vector<Change>& changes, const ChangeSink& sink,
                      const Cancel& /*cancel*/) {
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const ArchivedItem* found = find_named(items_, key_of(changes[i].path));
    if (changes[i].op != Change::Op::inspect || found == nullptr) {
      sink(i, error_from_errno(found == nullptr ? ENOENT : EROFS));
    } else {
      sink(i, Outcome{entry_for(found->item)});
    }
  }
  return {};
}

std::optional<Digest> Archive::digest_of(const std::string& path) const {
  const ArchivedItem* found = find_named(items_, key_of(path));
  return found == nullptr ? std::nullopt : std::optional(found->item.digest);
}

Result<std::string> read_stored(Transport& place, const ArchivedItem& file, std::size_t length,
                                const Cancel& cancel) {
  Archive archive(place, "", {{"file", file}});
  for (;;) {
    auto start = read_start(archive, "/file", length, cancel);
    // That is how the archive says that it has another copy to try.
    if (!start.is(ErrorKind::changed)) return start;
  }
}

}  // namespace stage::backup
