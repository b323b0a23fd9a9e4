#include "sync/inside/one_file.hpp"

#include <filesystem>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/shards/shard_set.hpp"
#include "sync/store/locate.hpp"

namespace stage {
namespace {

using backup::ArchivedItem;

constexpr int kMostLinks = 16;

/// Fails as `not_found` if the container has no such path.
using Lookup = std::function<Result<ArchivedItem>(const std::string& path)>;

Result<ArchivedItem> file_through_links(std::string path, const Lookup& look_up) {
  for (int links = 0; links <= kMostLinks; ++links) {
    Result<ArchivedItem> named = look_up(path);
    Result<ArchivedItem> found = named;
    std::string link = path;
    while (found.is(ErrorKind::not_found) && !(link = std::string(parent_of(link))).empty())
      found = look_up(link);
    if (!found || found->item.kind != Kind::link) {
      if (!named || named->item.is_file()) return named;
      return usage_error(printable(path) + " is a folder", "stage ls --at now lists it");
    }
    const std::string& target = found->item.target;
    path = tidy_path(
        std::filesystem::path(join_path(join_path(parent_of(link), target), path_below(link, path)))
            .lexically_normal()
            .string());
    if (target.starts_with('/') || !is_plain_path(path))
      return Error{ErrorKind::not_found,
                   printable(link) + " is a link to " + printable(target) + ", which lies outside"};
  }
  return Error{ErrorKind::failed, printable(path) + " is a link that loops"};
}

class ContainedFile {
public:
  ContainedFile(Transport& place, const Container& container, const FileReader& reader,
                Observer& observer, const Cancel& cancel)
      : place_(place),
        container_(container),
        reader_(reader),
        observer_(observer),
        cancel_(cancel) {}

  Status read_from_shards() {
    STAGE_ASSIGN(const ShardSet set, read_shards(place_, container_.root, observer_, cancel_));
    const ByName<ArchivedItem> items = set.items();
    return read([&](const std::string& path) -> Result<ArchivedItem> {
      if (const ArchivedItem* member = find_named(items, path)) return *member;
      if (const ShardId* shard = find_named(set.lost, path))
        return lost_with(*shard).within(printable(path));
      return container_.lacks(path);
    });
  }

  Status read_from_backup(const backup::Reading& reading, const std::optional<backup::When>& at) {
    STAGE_ASSIGN(const backup::View view, find_view(reading.store, at, true, observer_));
    Status outcome =
        read([&](const std::string& path) { return version_of(path, reading.store, view, !at); });
    if (!outcome.is(ErrorKind::damaged)) return outcome;
    // This way it gets a second look, if a writer has moved the content meanwhile.
    reading.ends.observer.on_problem({Problem::What::failed, container_.part, outcome.error()});
    return {};
  }

private:
  Result<ArchivedItem> version_of(const std::string& path, const backup::Store& store,
                                  const backup::View& view, bool wants_the_newest) {
    Cursor<backup::History> histories = store.catalog.histories();
    const backup::History history = take_history(histories, path);
    const backup::History then = view.of(history);
    if (history.empty()) return container_.lacks(path);
    const char* hint = "stage snapshots BACKUP PATH lists its versions";
    if (then.empty() || (!wants_the_newest && !then.back().is_live()))
      return Error{ErrorKind::not_found, printable(path) + " was not there at that time", hint};
    const backup::Version& version =
        wants_the_newest ? stand_in_for(then, then.back()) : then.back();
    if (version.is_dropped())
      return Error{ErrorKind::not_found,
                   "that version of " + printable(path) + " is no longer kept", hint};
    if (then.back().is_cut())
      observer_.on_note(printable(path) + " was not written to its end" +
                        (version.is_cut() ? "" : ", so this is the whole version before"));
    return archived(store, version, expected_under_its_name(history));
  }

  Status read(const Lookup& look_up) {
    STAGE_ASSIGN(const ArchivedItem file, file_through_links(container_.part, look_up));
    STAGE_TRY(reader_.on_found(file.item));
    backup::Archive archive(container_.reader(place_), container_.root);
    const std::string path = archive.add(file);
    std::string held;
    const auto take = [&](std::string data) {
      observer_.on_bytes(data.size());
      if (file.item.stamp.size > kLargestHeldBack) return hand_on(std::move(data));
      held += data;
      return true;
    };
    // That is how the archive says that it has another copy to try.
    Status outcome = changed_while_read();
    while (outcome.is(ErrorKind::changed) && !has_begun_) {
      held.clear();
      observer_.on_phase(Phase::copying, 1, file.item.stamp.size);
      outcome = read_through(archive, {.path = path}, take, cancel_);
    }
    if (outcome) return held.empty() || hand_on(std::move(held)) ? Status{} : cancelled_error();
    if (!has_begun_ || outcome.is(ErrorKind::cancelled)) return outcome;
    // Of a kind that starts no second reading, which would repeat what has gone out.
    return Error{ErrorKind::failed, outcome.error().message,
                 "do not use what was printed; stage restore tries every copy"};
  }

  bool hand_on(std::string data) {
    has_begun_ = true;
    return reader_.take(std::move(data));
  }

  Transport& place_;
  const Container& container_;
  const FileReader& reader_;
  Observer& observer_;
  const Cancel& cancel_;
  bool has_begun_ = false;
};

}  // namespace

Status read_contained(Transport& place, const Container& container,
                      const std::optional<backup::When>& at, const FileReader& reader,
                      Observer& observer, const Cancel& cancel) {
  ContainedFile file(place, container, reader, observer, cancel);
  if (!container.is_a_backup()) {
    STAGE_TRY(require_the_present(container, at));
    return file.read_from_shards();
  }
  container.vault->insist_on_given_key();
  return backup::read_backup(
      container.as_backup(),
      {.depth = backup::Depth::all_snapshots, .reads_content_for = "reading a file"}, observer,
      cancel, [&](const backup::Reading& reading) { return file.read_from_backup(reading, at); });
}

}  // namespace stage
