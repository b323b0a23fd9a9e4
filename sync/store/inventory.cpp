#include "sync/store/inventory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/temporary_names.hpp"
#include "sync/packs/packs.hpp"
#include "sync/scan/walk.hpp"

namespace stage::backup {
namespace {

std::optional<std::uint32_t> first_number_in(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  name.remove_prefix(std::min(name.find_first_of(kDigits), name.size()));
  return parse_integer<std::uint32_t>(name.substr(0, name.find_first_not_of(kDigits)));
}

/// Files under names that we never give are someone else's, and are left out.
class Stocktaker {
public:
  void take(std::string_view folder, Entry entry) {
    const std::string path = join_path(folder, entry.name);
    if (writer_of_temporary(entry.name)) {
      stock_.litter.push_back(path);
    } else if (folder == kOwnFolder) {
      take_mark_or_folder(path, std::move(entry));
    } else if (folder == kPacks) {
      take_pack_file(path, std::move(entry));
    } else if (folder == kManifests || folder == kSpares) {
      take_manifest(path, std::move(entry));
    } else if (const auto digest = Digest::parse(entry.name); digest && folder == kVersions) {
      stock_.versions.add(*digest, entry);
    } else if (digest) {
      stock_.damage_notes.insert(path);
    }
  }

  Inventory finish() && {
    for (auto& [id, index] : indexes_) {
      if (const auto pack = stock_.packs.find(id); pack != stock_.packs.end()) {
        pack->second.index = std::move(index);
      } else {
        stock_.litter.push_back(id.index_path());
      }
    }
    return std::move(stock_);
  }

private:
  void take_mark_or_folder(const std::string& path, Entry entry) {
    const std::uint32_t number = first_number_in(entry.name).value_or(0);
    if (entry.kind == Kind::folder) {
      stock_.folders.emplace(path, std::move(entry));
    } else if (path == unfinished_path(number) || path == kUnfinished) {
      stock_.unfinished.emplace(number, path);
    } else if (path == fmt::format("{}{}", kCopying, number)) {
      stock_.copying_after = number;
    } else if (const auto visit = Visit::parse(path)) {
      stock_.visits.insert(*visit);
    }
  }

  void take_pack_file(const std::string& path, Entry entry) {
    const auto id = PackId::parse(entry.name.substr(0, entry.name.find('.')));
    if (!id || entry.kind != Kind::file) return;
    if (path == id->index_path()) {
      indexes_.emplace(*id, std::move(entry));
    } else if (path == id->tar_path()) {
      stock_.packs[*id].tar = std::move(entry);
    }
  }

  // Version 1 had revisions, as in 000042r1.zst.
  void take_manifest(const std::string& path, Entry entry) {
    const std::uint32_t serial = first_number_in(entry.name).value_or(0);
    const std::string_view stem = std::string_view(entry.name).substr(0, entry.name.size() - 4);
    if (serial != 0 && entry.name.ends_with(".zst") &&
        stem.starts_with(fmt::format("{:06}", serial)) &&
        stem.find_first_not_of("0123456789r") == std::string_view::npos)
      stock_.manifests[serial].emplace(path, std::move(entry));
  }

  Inventory stock_;
  std::map<PackId, Entry> indexes_;
};

}  // namespace

void LooseVersions::add(Digest digest, const Entry& entry) {
  put({digest, entry.stamp, entry.mode, entry.kind == Kind::file && !entry.altered});
}

void LooseVersions::remove(Digest digest) { put({.digest = digest, .is_there = false}); }

void LooseVersions::put(const File& file) {
  const std::lock_guard lock(*mutex_);
  const auto place = std::ranges::lower_bound(sorted_, file.digest, {}, &File::digest);
  (place != sorted_.end() && place->digest == file.digest ? *place : recent_[file.digest]) = file;
  if (recent_.size() > 1000 + sorted_.size() / 8) sort_in();
}

void LooseVersions::sort_in() const {
  const auto before = std::ssize(sorted_);
  for (const auto& [digest, file] : std::exchange(recent_, {})) sorted_.push_back(file);
  std::ranges::inplace_merge(sorted_, sorted_.begin() + before, {}, &File::digest);
  std::erase_if(sorted_, [](const File& file) { return !file.is_there; });
}

std::optional<LooseVersions::File> LooseVersions::find(Digest digest) const {
  const std::lock_guard lock(*mutex_);
  const auto recent = recent_.find(digest);
  const auto sorted = std::ranges::lower_bound(sorted_, digest, {}, &File::digest);
  const File* file = recent != recent_.end()                               ? &recent->second
                     : sorted != sorted_.end() && sorted->digest == digest ? &*sorted
                                                                           : nullptr;
  return file != nullptr && file->is_there ? std::optional(*file) : std::nullopt;
}

const std::deque<LooseVersions::File>& LooseVersions::all() const {
  const std::lock_guard lock(*mutex_);
  sort_in();
  return sorted_;
}

Result<Inventory> Inventory::take(Transport& place, const std::string& root, const Cancel& cancel) {
  Stocktaker taker;
  Observer silent;
  Walk walk(place, nullptr, false, silent);
  for (const std::string_view folder :
       {kOwnFolder, kManifests, kSpares, kVersions, kPacks, kDamaged}) {
    const auto take_all = [&taker, folder](Listing names) {
      for (Entry& entry : names) taker.take(folder, std::move(entry));
      return Status{};
    };
    const std::string path = join_path(root, folder);
    walk.add_in_parts(path, take_all, [=](Result<Listing> rest) -> Status {
      if (rest.is(ErrorKind::not_found)) return {};
      if (!rest) return rest.error().within("cannot list " + printable(path));
      return take_all(std::move(*rest));
    });
  }
  STAGE_TRY(walk.run(cancel));
  return std::move(taker).finish();
}

Digest Inventory::fingerprint() const {
  Hasher hasher;
  for (const auto& [serial, files] : manifests)
    hasher.add(fmt::format("{}:{} ", serial, files.size()));
  for (const auto& [number, path] : unfinished) hasher.add(path);
  hasher.add(
      fmt::format("{} {} {}", packs.size(), versions.all().size(), copying_after.has_value()));
  return hasher.digest();
}

}  // namespace stage::backup
