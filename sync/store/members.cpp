#include "sync/store/members.hpp"

#include "base/paths.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/packs/tar_index.hpp"

namespace stage::backup {
namespace {

/// As far as its frames can be told apart.
Result<PackPart> frames_of(const Store& store, const Entry& file, const Cancel& cancel) {
  PackPart part;
  std::string unframed;
  const auto take = [&](const std::string& data) {
    unframed += data;
    while (const auto frame = first_frame_in(unframed)) {
      if (part.frame_ends.empty()) part.frame_size = static_cast<std::uint32_t>(frame->plain);
      if (frame->plain == 0 || frame->plain > std::min(part.frame_size, kLargestFrame) ||
          part.plain_size % part.frame_size != 0)
        return false;
      part.plain_size += frame->plain;
      part.frame_ends.push_back(part.start_of_frame(part.frame_ends.size()) + frame->stored);
      unframed.erase(0, frame->stored);
    }
    return unframed.size() < 2 * std::size_t{kLargestFrame};
  };
  const Status read =
      read_through(store.place.place(),
                   {.path = store.at(join_path(kPacks, file.name)), .seen = file}, take, cancel);
  if (cancel.requested()) return cancelled_error();
  if (!read && !read.is(ErrorKind::cancelled)) return read.error();
  return part;
}

/// Null if too little of it is there.
Result<std::shared_ptr<const PackShape>> shape_from_files(const Store& store,
                                                          const StoredPack& files,
                                                          const Cancel& cancel) {
  const auto shape = std::make_shared<PackShape>();
  for (std::size_t number = 1; number <= files.parts.size() + 1; ++number) {
    const bool is_last = number > files.parts.size();
    if (!is_last && !files.parts.contains(number)) return {nullptr};
    STAGE_ASSIGN(PackPart part,
                 frames_of(store, is_last ? files.tar : files.parts.at(number), cancel));
    if (part.frame_ends.empty()) return {nullptr};
    shape->parts.push_back(std::move(part));
  }
  return {shape};
}

/// Anyone can encrypt a tar to the backup, so there a pack is ours only if a manifest says so.
Status read_without_index(const Store& store, PackId id, Pack& pack, const Cancel& cancel) {
  Vault& vault = store.place;
  const bool is_compressed = is_a_compressed_pack(pack.tar_name);
  if (is_compressed && !vault.is_encrypted() && !vault.shape_of(id)) {
    STAGE_ASSIGN(const auto shape, shape_from_files(store, store.inventory.packs.at(id), cancel));
    vault.learn(id, shape);
  }
  pack.shape = vault.shape_of(id);
  pack.is_unread =
      !vault.reads_content() || (!pack.shape && (is_compressed || vault.is_encrypted()));
  if (pack.is_unread) return {};
  STAGE_TRY(index_from_tar(vault, store.at(kPacks), pack, cancel));
  return {};
}

}  // namespace

Status for_each_pack(const Store& store, const std::function<bool(PackId)>& wanted,
                     const std::function<Status(PackId, const Pack&)>& visit,
                     const Cancel& cancel) {
  constexpr std::uint64_t kIndexBytesAtOnce = 4 * kMiB;
  const auto& all = store.inventory.packs;
  for (auto next = all.begin(); next != all.end();) {
    std::deque<Pack> packs;
    for (std::uint64_t bytes = 0; next != all.end() && bytes < kIndexBytesAtOnce; ++next) {
      const auto& [id, files] = *next;
      if (!wanted(id)) continue;
      packs.push_back(Pack::listed(files.tar, files.index));
      if (files.index) bytes += files.index->stamp.size;
    }
    STAGE_TRY(read_indexes(store.place, store.at(kPacks), packs, cancel));
    for (Pack& pack : packs) {
      const PackId id = PackId::parse(pack.name).value_or(PackId());
      store.place.learn(id, pack.shape);
      if (pack.bad_index) STAGE_TRY(read_without_index(store, id, pack, cancel));
      pack.size = all.at(id).sound_length(pack.shape.get());
      STAGE_TRY(visit(id, pack));
    }
  }
  return {};
}

}  // namespace stage::backup
