#include "transports/s3/apply.hpp"

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "transports/http/workers.hpp"
#include "transports/s3/look.hpp"
#include "transports/s3/publish.hpp"

namespace stage::s3 {
namespace {

/// Up to this many changes leave connections to spare.
constexpr std::size_t kFewChanges = kWorkers / 3;

Result<Outcome> outcome_of(const Result<Entry>& entry) {
  STAGE_TRY(entry);
  return Outcome{*entry};
}

/// Carries out one change.
class Applier {
public:
  Applier(Store& store, const Change& change, Key key, Haste haste, const Cancel& cancel)
      : store_(store),
        objects_(store.objects),
        change_(change),
        key_(std::move(key)),
        haste_(haste),
        cancel_(cancel) {}

  Result<Outcome> apply() {
    switch (change_.op) {
      case Change::Op::inspect: return outcome_of(look());
      case Change::Op::make_folder: return outcome_of(make_folder());
      case Change::Op::make_link: return outcome_of(make_link());
      case Change::Op::set_metadata: return set_metadata();
      case Change::Op::remove: return remove();
      case Change::Op::hard_link:
      case Change::Op::rename: return copy_to_new_name();
      case Change::Op::remove_folder: return remove_folder();
      case Change::Op::link_in_place:
      case Change::Op::rename_over: break;
    }
    return Error{ErrorKind::failed, "S3 has no hard links"};
  }

private:
  Result<Entry> look() { return look_at(store_, change_.path, haste_, cancel_); }

  /// Fails as `changed` unless it has the content that was seen.
  Result<Object> find_file(const std::optional<Stamp>& seen) {
    if (key_.name.empty()) return no_longer_a_file();
    STAGE_ASSIGN(Object object, objects_.describe(key_, cancel_));
    if (seen && !object.holds(*seen)) return changed_since_scan();
    return object;
  }

  /// A copy in parts that a kill leaves is cleared away like any temporary file that is old.
  static Spot spot_at(const std::string& path, std::optional<Stamp> replaces) {
    return {path, temporary_beside(path, writer_id("a copy within a store")), replaces};
  }

  Result<Entry> write_marker(Entry folder) {
    STAGE_TRY(objects_.put(key_.as_folder(), folder, "", /*only_if_absent=*/false, cancel_));
    return folder;
  }

  Result<Entry> make_folder() {
    auto there = store_.vacancies.take(change_.path) ? no_such_object() : look();
    if (there && there->kind != Kind::folder) return not_a_folder();
    if (!there.is(ErrorKind::not_found) || key_.name.empty()) return there;
    return write_marker({.name = std::string(name_of(change_.path)),
                         .kind = Kind::folder,
                         .mode = static_cast<std::uint16_t>(change_.mode.value_or(0777) & ~0022),
                         .stamp = {0, change_.mtime.value_or(wall_clock())}});
  }

  Result<Entry> make_link() {
    const Entry link{.kind = Kind::link,
                     .mode = 0777,
                     .stamp = {0, change_.mtime.value_or(wall_clock())},
                     .target = change_.target};
    return publish_whole(store_, {change_.path, change_.temporary, change_.expected_stamp()}, link,
                         change_.target, cancel_);
  }

  [[nodiscard]] Entry with_new_metadata(Entry entry) const {
    entry.is_undated = false;
    entry.mode = change_.mode.value_or(entry.mode);
    entry.stamp.mtime = change_.mtime.value_or(entry.stamp.mtime);
    return entry;
  }

  /// An object's metadata changes only by a copy onto itself, which does not keep its ACL.
  Status refuse_if_shared() {
    const auto acl = store_.api.call(
        {.method = "GET", .key = key_, .query = {{"acl", ""}}, .answer = "AccessControlPolicy"},
        cancel_);
    STAGE_TRY(http::run_failure_in(acl));
    if (!acl || !acl->root().child("AccessControlList").child("Grant").next_sibling("Grant"))
      return {};
    return Error{ErrorKind::denied, "it is shared by an ACL, which that would remove"};
  }

  Result<Outcome> set_metadata() {
    if (const auto& seen = change_.expected; seen && seen->kind == Kind::folder) {
      const Entry folder = with_new_metadata(*seen);
      // A bucket has no marker.
      if (key_.name.empty() || (folder.mode == seen->mode && folder.stamp == seen->stamp))
        return Outcome{*seen};
      return outcome_of(write_marker(folder));
    }
    STAGE_ASSIGN(const Object object, find_file(change_.expected_stamp()));
    const Status allowed = refuse_if_shared();
    const auto copy = !allowed
                          ? allowed.error()
                          : publish_copy(store_, spot_at(change_.path, object.entry.stamp),
                                         with_new_metadata(object.entry), key_, object, cancel_);
    if (copy || ends_the_run(copy) || copy.is(ErrorKind::changed)) return outcome_of(copy);
    return Outcome{object.entry, copy.error()};
  }

  Result<Outcome> remove_file(const std::optional<Stamp>& seen) {
    STAGE_TRY(find_file(seen));
    STAGE_TRY(objects_.remove(key_, cancel_));
    return Outcome{};
  }

  Result<Outcome> remove() {
    if (!store_.open_uploads.find(change_.path)) return remove_file(change_.expected_stamp());
    STAGE_TRY(store_.open_uploads.abort(change_.path, /*is_tried_once=*/false, cancel_));
    return Outcome{};
  }

  // A kill between a rename's copy and its removal leaves both names, as a hard link does.
  Result<Outcome> copy_to_new_name() {
    STAGE_ASSIGN(const Object object, find_file(change_.expected_stamp()));
    STAGE_ASSIGN(const Entry copy, publish_copy(store_, spot_at(change_.target, std::nullopt),
                                                object.entry, key_, object, cancel_));
    if (change_.op == Change::Op::hard_link) return Outcome{object.entry};
    STAGE_TRY(remove_file(object.entry.stamp));
    return Outcome{copy};
  }

  // One without a marker has gone with its last file.
  Result<Outcome> remove_folder() {
    if (key_.name.empty())
      return Error{ErrorKind::failed, "it is a bucket, and stage removes no buckets"};
    STAGE_ASSIGN(const Page page,
                 objects_.list(key_.as_folder(), "", 2, /*is_deep=*/true, cancel_));
    if (page.items.empty() && !page.next) return Outcome{};
    if (page.next || !page.items.back().first.empty())
      return Error{ErrorKind::failed, "the folder is not empty"};
    STAGE_TRY(objects_.remove(key_.as_folder(), cancel_));
    return Outcome{};
  }

  Store& store_;
  Objects& objects_;
  const Change& change_;
  const Key key_;
  const Haste haste_;
  const Cancel& cancel_;
};

}  // namespace

Status apply_changes(Store& store, const std::vector<Change>& changes, const ChangeSink& sink,
                     const Cancel& cancel) {
  const Haste haste = changes.size() <= kFewChanges ? Haste::yes : Haste::no;
  const auto apply = [&](std::size_t index, const Cancel& stop) -> Result<Outcome> {
    STAGE_ASSIGN(Key key, Key::of(changes[index].path));
    return Applier(store, changes[index], std::move(key), haste, stop).apply();
  };
  return http::answer_each(changes.size(), cancel, apply, sink, kWorkers);
}

}  // namespace stage::s3
