#include "sync/backup/earlier_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "sync/state/related_ledgers.hpp"

namespace stage::backup {
namespace {

std::string_view host_of_source(std::string_view name) { return name.substr(0, name.find(":/")); }

Result<std::optional<Entry>> folder_at(Transport& place, std::string_view path,
                                       const std::string& unless_it_is, const Cancel& cancel) {
  STAGE_ASSIGN(const auto found, place.resolve({std::string(path)}, cancel));
  if (!found[0] || !found[0]->entry || found[0]->entry->kind != Kind::folder ||
      found[0]->path == unless_it_is)
    return {std::nullopt};
  return found[0]->entry;
}

Result<std::optional<EarlierSource>> unless_ours(const Snapshot& snapshot,
                                                 const BackupRequest& request,
                                                 const Cancel& cancel) {
  const std::string_view host = host_of_source(snapshot.source);
  const std::string_view path = path_of_end(snapshot.source);
  const bool has_our_path = path == path_of_end(request.source_name);
  // The nodes of a cluster have names of their own, and the same folders.
  const bool both_were_local =
      (host == snapshot.host || snapshot.is_of_exec()) && request.source.capabilities().local;
  const bool both_are_of_exec =
      snapshot.is_of_exec() && request.source_name.starts_with(kExecSource);
  if (snapshot.source == request.source_name || (has_our_path && both_were_local) ||
      both_are_of_exec)
    return {std::nullopt};

  Transport* const its_place = request.reach ? request.reach(host) : nullptr;
  const bool is_elsewhere = its_place != nullptr && its_place != &request.source;
  STAGE_ASSIGN(const auto folder, folder_at(is_elsewhere ? *its_place : request.source, path,
                                            is_elsewhere ? "" : request.from.path, cancel));
  // One folder can be reached by two ways.
  if (has_our_path && folder && same_time(folder->stamp.mtime, request.from.entry->stamp.mtime))
    return {std::nullopt};
  return {EarlierSource{snapshot.source, snapshot.number, folder.has_value()}};
}

}  // namespace

Result<std::optional<EarlierSource>> find_earlier_source(const Store& store,
                                                         const BackupRequest& request,
                                                         const Cancel& cancel) {
  const Snapshots snapshots = store.snapshots();
  bool has_taken_over = false;
  for (auto next = snapshots.rbegin(); next != snapshots.rend(); ++next) {
    const Snapshot& snapshot = next->second;
    if (!snapshot.source.empty()) {
      STAGE_ASSIGN(auto earlier, unless_ours(snapshot, request, cancel));
      if (earlier && has_taken_over) earlier->is_seen = false;
      if (earlier) return earlier;
      has_taken_over = true;
    }
    if (snapshot.is_complete()) break;
  }
  return {std::nullopt};
}

Status refuse_second_source(const EarlierSource& earlier, const Survey& survey,
                            Identities& identities, const PlanRules& rules) {
  std::uint64_t unlike = 0;
  for (const PathFacts& facts : identities.added_to(survey)) {
    const Version* live = live_version(facts.history);
    if (live == nullptr || live->kind == Kind::folder) continue;
    const bool differs = facts.source && (live->is_file() ? !is_known_by_stamp(facts, rules) &&
                                                                facts.source_digest != live->digest
                                                          : facts.source->target != live->target);
    unlike += facts.vanishes() || differs ? 1 : 0;
  }
  if (2 * unlike <= survey.compared_files) return {};
  return Error{ErrorKind::guard,
               fmt::format("this is the backup of {}, which still exists, and this source lacks or "
                           "has changed {} of its {}",
                           printable(earlier.name), format_count(unlike),
                           counted(survey.compared_files, "file")),
               "give each source a backup folder of its own"};
}

Spool<Version> keep_what_it_left(const EarlierSource& earlier, const Catalog& catalog,
                                 std::int64_t now) {
  Spool<Version> rows;
  for (const History& history : catalog.histories()) {
    const auto last = std::ranges::find_if(
        history, [&](const Version& version) { return version.was_in(earlier.last_snapshot); });
    if (last == history.end() || !last->is_replaced() || !last->has_content() ||
        last->digest == history.back().digest)
      continue;
    Version left = *last;
    left.gone_at = now;
    rows.add(left);
  }
  return rows;
}

}  // namespace stage::backup
