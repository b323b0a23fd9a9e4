#include "sync/store/inventory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/keys/ways_in.hpp"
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
    } else if (path == kRecipe || path == kSecondLabel || way_at(path)) {
      stock_.key_files.emplace(path, std::move(entry));
    } else if (folder == kOwnFolder) {
      take_mark_or_folder(path, std::move(entry));
    } else if (folder == kPacks) {
      take_pack_file(path, std::move(entry));
    } else if (folder == kManifests || folder == kSpares) {
      take_manifest(path, std::move(entry));
    } else if (const auto digest = Digest::parse(entry.name); digest && folder == kVersions) {
      stock_.versions.add(*digest, entry);
    } else if (digest && folder == kDamaged) {
      stock_.damage_notes.insert(path);
    }
  }

  Inventory finish() && {
    for (auto& [id, pack] : packs_) {
      if (!pack.tar.name.empty()) {
        stock_.packs.emplace(id, std::move(pack));
        continue;
      }
      if (pack.index) stock_.litter.push_back(join_path(kPacks, pack.index->name));
      if (!pack.parts.empty()) stock_.unfinished_packs[id].parts = std::move(pack.parts);
    }
    stock_.looks_encrypted |= !stock_.key_files.empty() || stock_.folders.contains(kKeys);
    return std::move(stock_);
  }

private:
  void take_mark_or_folder(const std::string& path, Entry entry) {
    const std::uint32_t number = first_number_in(entry.name).value_or(0);
    if (entry.kind == Kind::folder) {
      stock_.folders.emplace(path, std::move(entry));
    } else if (without_age_suffix(path) == unfinished_path(number) || path == kUnfinished) {
      stock_.unfinished.emplace(number, path);
    } else if (path == fmt::format("{}{}", kCopying, number)) {
      stock_.copying_after = number;
    } else if (const auto visit = Visit::parse(path)) {
      stock_.visits.insert(*visit);
    }
  }

  void take_pack_file(const std::string& path, Entry entry) {
    const auto id = PackId::of_file(path);
    if (!id || entry.kind != Kind::file || !path.starts_with(id->stem())) return;
    const std::string_view suffix = without_age_suffix(path).substr(id->stem().size());
    const auto part = part_number_in(suffix);
    if (suffix == kIndexSuffix) {
      packs_[*id].index = std::move(entry);
    } else if (suffix == kTarSuffix || suffix == kCompressedTarSuffix) {
      packs_[*id].tar = std::move(entry);
    } else if (part && suffix == PackForm().part_suffix(*part)) {
      packs_[*id].parts[*part] = std::move(entry);
    }
  }

  // Version 1 had revisions, as in 000042r1.zst.
  void take_manifest(const std::string& path, Entry entry) {
    const std::uint32_t serial = first_number_in(entry.name).value_or(0);
    const std::string_view name = name_of(without_age_suffix(path));
    const std::string_view stem = name.substr(0, name.size() - 4);
    if (serial == 0 || !name.ends_with(".zst") || !stem.starts_with(fmt::format("{:06}", serial)) ||
        stem.find_first_not_of("0123456789r") != std::string_view::npos)
      return;
    stock_.looks_encrypted |= path.ends_with(kAgeSuffix);
    stock_.manifests[serial].emplace(path, std::move(entry));
  }

  Inventory stock_;
  std::map<PackId, StoredPack> packs_;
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

ByName<Entry> StoredPack::files() const {
  ByName<Entry> all;
  if (!tar.name.empty()) all.emplace(join_path(kPacks, tar.name), tar);
  if (index) all.emplace(join_path(kPacks, index->name), *index);
  for (const auto& [number, part] : parts) all.emplace(join_path(kPacks, part.name), part);
  return all;
}

std::uint64_t StoredPack::size() const {
  std::uint64_t bytes = tar.stamp.size;
  for (const auto& [number, part] : parts) bytes += part.stamp.size;
  return bytes;
}

std::uint64_t StoredPack::sound_length(const PackShape* shape) const {
  if (shape == nullptr) return tar.altered || is_a_compressed_pack(tar.name) ? 0 : tar.stamp.size;
  std::uint64_t length = 0;
  for (std::size_t number = 1; number <= shape->parts.size(); ++number) {
    const PackPart& part = shape->parts[number - 1];
    const bool is_last = number == shape->parts.size() && !tar.name.empty();
    if (!is_last && !parts.contains(number)) break;
    const Entry& file = is_last ? tar : parts.at(number);
    // The age command opens no file of another length.
    if (file.altered || (!part.start.empty() && file.stamp.size != part.stored_size())) break;
    if (file.stamp.size < part.stored_size()) {
      const auto cut = std::ranges::upper_bound(part.frame_ends, file.stamp.size);
      return length + (cut - part.frame_ends.begin()) * std::uint64_t{part.frame_size};
    }
    length += part.plain_size;
  }
  return length;
}

Result<Inventory> Inventory::take(Transport& place, const std::string& root, const Cancel& cancel) {
  Stocktaker taker;
  Observer silent;
  Walk walk(place, nullptr, false, silent);
  walk.allow(0, {.sizes_suffice = true});
  for (const std::string_view folder :
       {kOwnFolder, kManifests, kSpares, kVersions, kPacks, kDamaged, kKeys}) {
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
