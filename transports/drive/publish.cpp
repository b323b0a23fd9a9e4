#include "transports/drive/publish.hpp"

#include "base/paths.hpp"

namespace stage::drive {
namespace {

/// How long a listing is trusted to show that a name is free.
constexpr std::chrono::minutes kListingLife{10};
constexpr int kMostSendings = 3;

/// What one run alone may make, as a lock, it must also be able to take away.
Status check_right_to_remove(Drive& drive, const std::string& path, const Cancel& cancel) {
  if (drive.is_known_to_remove || parent_of(path) == "/") return {};
  STAGE_ASSIGN(const Node folder, drive.folders.find(std::string(parent_of(path)), cancel));
  if (!folder.is_in_a_shared_drive) return {};
  STAGE_TRY(drive.items.check_right_to_remove_in(folder.id, cancel));
  drive.is_known_to_remove = true;
  return {};
}

}  // namespace

Error checksum_differs() {
  return {ErrorKind::failed, "Drive's checksum of it is not that of what was sent",
          "rerun to send it again"};
}

Status yield_to_rivals(Drive& drive, const std::string& path, const Node& made,
                       const Cancel& cancel) {
  const auto rivals = rivals_of(drive, made, cancel);
  if (rivals && rivals->empty()) return {};
  const Status erased = drive.items.erase(made.id, cancel);
  drive.folders.drop(path, made);
  STAGE_TRY(rivals);
  STAGE_TRY(erased);
  // Two runs that each gave way to the other must not try again at the same moment.
  cancel.sleep_until(Steady::now() + http::jitter(drive.items.api().timeout() / 30));
  return changed_since_scan();
}

Result<Spot> find_spot(Drive& drive, const std::string& path, const std::optional<Stamp>& replaces,
                       const Cancel& cancel) {
  Spot spot;
  STAGE_ASSIGN(spot.folder_id, drive.folders.folder_id(std::string(parent_of(path)), cancel));
  const auto now = Steady::now();
  auto there = drive.folders.find(path, cancel, std::max(Folders::kAnyTime, now - kListingLife));
  if (there && replaces && !drive.folders.was_just_listed(spot.folder_id))
    there = drive.folders.refresh(path, *there, cancel);
  if (there.is(ErrorKind::not_found) && replaces) there = drive.folders.find(path, cancel, now);
  if (there.is(ErrorKind::not_found)) return spot;
  STAGE_TRY(there);
  if (there->of_a_later_version) return written_by_a_later_stage();
  if (there->entry.stamp != replaces || there->entry.kind == Kind::folder)
    return changed_since_scan();
  // Bytes would be converted into a Google document's text, so a file goes beside it instead.
  if (there->entry.kind != Kind::special) spot.old = std::move(*there);
  return spot;
}

Result<Node> publish_whole(Drive& drive, const WriteTarget& target, std::string_view content,
                           Kind kind, const Cancel& cancel) {
  const Folders::Claim claim(drive.folders, target.path);
  STAGE_ASSIGN(const Spot spot, find_spot(drive, target.path, target.replaced_stamp(), cancel));
  if (target.exclusive) STAGE_TRY(check_right_to_remove(drive, target.path, cancel));
  const std::string md5 = Md5::of(content);
  const auto described = [&](Metadata metadata) {
    if (kind == Kind::link) {
      metadata.link(std::string(content));
    } else if (spot.old && spot.old->entry.kind == Kind::link) {
      metadata.link(std::nullopt);
    }
    if (kind == Kind::file) metadata.mode(target.mode);
    drive.extra_metadata(metadata, target.path, kind);
    return metadata.mtime(target.mtime).content(md5, Digest::of(content));
  };

  std::optional<Node> node = spot.old;
  for (int sendings = 0; sendings == 0 || (node->md5 != md5 && sendings < kMostSendings);
       ++sendings) {
    if (node) {
      STAGE_ASSIGN(node, drive.items.update(node->id, described({}), content, cancel));
    } else {
      STAGE_ASSIGN(node, drive.items.create(
                             described(Metadata::of_new(spot.folder_id, name_of(target.path))),
                             content, cancel));
    }
  }
  if (node->md5 != md5 && !spot.old) {
    STAGE_TRY(drive.items.erase(node->id, cancel));
    return checksum_differs();
  }
  Node published = drive.folders.add(target.path, spot.folder_id, std::move(*node));
  if (published.md5 != md5) return checksum_differs();
  if (target.exclusive && !spot.old)
    STAGE_TRY(yield_to_rivals(drive, target.path, published, cancel));
  return published;
}

Result<Node> publish_copy(Drive& drive, const WriteTarget& target,
                          const std::optional<Digest>& digest, const Cancel& cancel) {
  const Folders::Claim claim(drive.folders, target.path);
  STAGE_ASSIGN(const Spot spot, find_spot(drive, target.path, std::nullopt, cancel));
  const auto base = drive.folders.find(target.base->path, cancel);
  if (ends_the_run(base)) return base.error();
  if (!base || base->entry.stamp != target.base->stamp) return base_unusable();
  Metadata metadata = Metadata::of_new(spot.folder_id, name_of(target.path));
  auto copy = drive.items.copy(base->id,
                               metadata.for_a_copy(name_of(target.path))
                                   .mode(target.mode)
                                   .mtime(target.mtime)
                                   .content(base->md5, digest),
                               cancel);
  // Copies have a daily limit of their own, so an upload may still work.
  if (copy.is(ErrorKind::rate_limited)) return base_unusable();
  if (!copy)
    return ends_the_run(copy) || copy.is(ErrorKind::no_space) ? copy.error() : base_unusable();
  if (copy->md5 == base->md5)
    return drive.folders.add(target.path, spot.folder_id, std::move(*copy));
  STAGE_TRY(drive.items.erase(copy->id, cancel));
  return base_unusable();
}

Result<std::vector<Node>> rivals_of(Drive& drive, const Node& made, const Cancel& cancel) {
  for (http::Retries retries(drive.items.api().timeout());;) {
    STAGE_ASSIGN(std::vector<Node> named,
                 drive.folders.named(made.parent, made.entry.name, Steady::now(), cancel));
    // A listing that lacks our own item may lack an earlier one too.
    if (std::erase_if(named, [&made](const Node& node) {
          return node.id == made.id && !node.is_unlisted;
        }) > 0)
      return named;
    if (retries.wait(cancel)) continue;
    if (cancel.requested()) return cancelled_error();
    return Error{ErrorKind::failed, "Google Drive does not list what was just made", "rerun later"};
  }
}

}  // namespace stage::drive
