#include "transports/drive/apply.hpp"

#include "base/paths.hpp"
#include "transports/drive/upload.hpp"
#include "transports/http/workers.hpp"

namespace stage::drive {
namespace {

Result<Outcome> outcome_of(const Result<Node>& node) {
  STAGE_TRY(node);
  return Outcome{node->entry};
}

/// Carries out one change.
class Applier {
public:
  Applier(Drive& drive, const Change& change, Folders::Since start, const Cancel& cancel)
      : drive_(drive),
        folders_(drive.folders),
        items_(drive.items),
        change_(change),
        start_(start),
        cancel_(cancel) {}

  Result<Outcome> apply() {
    switch (change_.op) {
      case Change::Op::inspect: return outcome_of(folders_.find(change_.path, cancel_, start_));
      case Change::Op::make_folder: return outcome_of(make_folder());
      case Change::Op::make_link: return outcome_of(make_link());
      case Change::Op::set_metadata: return set_metadata();
      case Change::Op::remove: return remove();
      case Change::Op::rename: return outcome_of(rename());
      case Change::Op::remove_folder: return remove_folder();
      case Change::Op::link_in_place:
      case Change::Op::rename_over:
      case Change::Op::hard_link: break;
    }
    return Error{ErrorKind::failed, "Drive has no hard links"};
  }

private:
  Result<Node> find_as_expected() {
    STAGE_ASSIGN(Node node, folders_.find(change_.path, cancel_));
    if (change_.expected && node.entry.kind != Kind::folder) {
      STAGE_ASSIGN(node, folders_.refresh(change_.path, node, cancel_));
    }
    if (!change_.finds_as_expected(node.entry)) return changed_since_scan();
    return node;
  }

  Result<Node> make_folder() {
    const Folders::Claim claim(folders_, change_.path);
    auto there = folders_.find(change_.path, cancel_);
    if (there && there->entry.kind != Kind::folder) return not_a_folder();
    if (!there.is(ErrorKind::not_found)) return there;

    STAGE_ASSIGN(const std::string parent,
                 folders_.folder_id(std::string(parent_of(change_.path)), cancel_));
    Metadata metadata = Metadata::of_new(parent, name_of(change_.path)).folder();
    if (change_.mode) metadata.mode(*change_.mode);
    if (change_.mtime) metadata.mtime(*change_.mtime);
    drive_.extra_metadata(metadata, change_.path, Kind::folder);
    STAGE_ASSIGN(Node made, items_.create(metadata, std::nullopt, cancel_));
    made = folders_.add(change_.path, parent, std::move(made));
    folders_.note_empty(made.id);
    if (!change_.exclusive) return made;

    return settle_with_rivals(made);
  }

  /// If two runs make the folder at once, the later gives way. One that does not may have looked
  /// before ours could be seen, and then it is for us to.
  Result<Node> settle_with_rivals(const Node& made) {
    for (http::Retries retries(items_.api().timeout() / 6);;) {
      STAGE_ASSIGN(const std::vector<Node> rivals, rivals_of(drive_, made, cancel_));
      if (rivals.empty()) return made;
      if (made.comes_before(rivals[0])) {
        if (retries.wait(cancel_)) continue;
        STAGE_ASSIGN(const Children inside, folders_.children(made.id, Steady::now(), cancel_));
        if (!inside.empty()) return made;
      }
      STAGE_TRY(items_.trash(made.id, cancel_));
      folders_.drop(change_.path, made);
      return rivals[0];
    }
  }

  Result<Node> make_link() {
    return publish_whole(drive_,
                         {.path = change_.path,
                          .mtime = change_.mtime.value_or(wall_clock()),
                          .replaces = change_.replaces},
                         change_.target, Kind::link, cancel_);
  }

  Result<Outcome> set_metadata() {
    STAGE_ASSIGN(const Node node, find_as_expected());
    const std::uint16_t mode = change_.mode.value_or(node.entry.mode);
    const Time mtime = kCapabilities.stored(change_.mtime.value_or(node.entry.stamp.mtime));
    if (change_.path == "/" || (mode == node.entry.mode && mtime == node.entry.stamp.mtime))
      return Outcome{node.entry};
    // Drive may move the time with any update that does not give it.
    const auto updated =
        items_.update(node.id, Metadata().mode(mode).mtime(mtime), std::nullopt, cancel_);
    if (updated.is(ErrorKind::denied)) return Outcome{node.entry, updated.error()};
    STAGE_TRY(updated);
    return Outcome{folders_.add(change_.path, node.parent, *updated).entry};
  }

  Result<Outcome> remove() {
    if (const auto upload = drive_.open_uploads.find(name_of(change_.path))) {
      abandon_upload(drive_, *upload, cancel_);
      return Outcome{};
    }
    STAGE_ASSIGN(const Node node, find_as_expected());
    if (node.entry.kind == Kind::folder) return no_longer_a_file();
    // What the user has put there, or has changed, is not ours to destroy.
    const bool for_good = change_.permanent && node.ours && !node.entry.altered;
    STAGE_TRY(for_good ? items_.erase(node.id, cancel_) : items_.trash(node.id, cancel_));
    folders_.drop(change_.path, node);
    return Outcome{};
  }

  Result<Node> rename() {
    const Folders::Claim claim(folders_, change_.target);
    STAGE_ASSIGN(const Node node, find_as_expected());
    STAGE_ASSIGN(const Spot spot, find_spot(drive_, change_.target, std::nullopt, cancel_));
    STAGE_ASSIGN(Node moved,
                 items_.move(node, spot.folder_id,
                             Metadata().name(name_of(change_.target)).mtime(node.entry.stamp.mtime),
                             cancel_));
    folders_.drop(change_.path, node);
    return folders_.add(change_.target, spot.folder_id, std::move(moved));
  }

  // Always to the trash: a folder takes its contents along, and some may be hidden from us.
  Result<Outcome> remove_folder() {
    STAGE_ASSIGN(const Node folder, folders_.find(change_.path, cancel_));
    if (folder.entry.kind != Kind::folder) return not_a_folder();
    STAGE_ASSIGN(const Children children, folders_.children(folder.id, start_, cancel_));
    if (!children.empty()) return Error{ErrorKind::failed, "the folder is not empty"};
    STAGE_TRY(items_.trash(folder.id, cancel_));
    folders_.drop(change_.path, folder);
    return Outcome{};
  }

  Drive& drive_;
  Folders& folders_;
  Items& items_;
  const Change& change_;
  const Folders::Since start_;
  const Cancel& cancel_;
};

}  // namespace

Status apply_changes(Drive& drive, const std::vector<Change>& changes, const ChangeSink& sink,
                     const Cancel& cancel) {
  const Folders::Since start = Steady::now();
  const auto apply = [&](std::size_t index, const Cancel& stop) {
    return Applier(drive, changes[index], start, stop).apply();
  };
  return http::answer_each(changes.size(), cancel, apply, sink);
}

}  // namespace stage::drive
