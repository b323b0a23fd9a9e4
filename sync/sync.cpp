#include "sync/sync.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "sync/plain_copy.hpp"
#include "sync/plan/unfit_roots.hpp"
#include "sync/relayed_observer.hpp"
#include "sync/safety/backups.hpp"
#include "sync/shards/push_shards.hpp"
#include "sync/shards/unpack.hpp"
#include "sync/sums/checked_copy.hpp"
#include "sync/upkeep/verify.hpp"

namespace stage {
namespace {

Status refuse_files_as_shards(const SyncRequest& request) {
  const auto is_folder = [](const Resolved& side) {
    return !side.entry || side.entry->kind == Kind::folder;
  };
  for (const Mapping& mapping : request.mappings) {
    if (!is_folder(mapping.source) || (request.options.pack && !is_folder(mapping.destination)))
      return usage_error("--pack and --unpack take folders on both sides");
  }
  return {};
}

Status synchronize_with_sums(const SyncRequest& request, Observer& observer, const Cancel& cancel) {
  FailureWatcher watcher(observer);
  CheckedCopy checked(request, watcher, cancel);
  STAGE_TRY(checked.match(*request.options.sums));
  SyncOptions options = request.options;
  options.sums.reset();
  options.checked = &checked;
  // Nothing is removed before all of the copy is known to be right.
  const bool moves = options.mode == SyncOptions::Mode::apply && std::exchange(options.move, false);
  options.durable |= moves;
  const SyncRequest plain{request.source, request.destination, request.mappings, options,
                          request.state};
  STAGE_TRY(synchronize(plain, watcher, cancel));
  if (options.mode == SyncOptions::Mode::apply) STAGE_TRY(checked.check_the_rest());
  if (!moves) return {};
  if (watcher.has_failed) return Error{ErrorKind::failed, "not all is as the list says"};
  struct CountedAlready final : RelayedObserver {
    using RelayedObserver::RelayedObserver;
    void on_left_alone(std::uint64_t /*unchanged*/, std::uint64_t /*extra*/) override {}
    void on_excluded(const std::string& /*rule*/, Exclusions /*count*/) override {}
  } again(observer);
  options.move = true;
  return synchronize(plain, again, cancel);
}

}  // namespace

Status refuse_nested_destinations(std::span<const Mapping> mappings) {
  std::vector<std::string> folders;
  for (const Mapping& mapping : mappings) folders.push_back(mapping.destination.path + '/');
  std::sort(folders.begin(), folders.end());
  const auto nested = [](const std::string& outer, const std::string& inner) {
    return inner.starts_with(outer);
  };
  if (std::adjacent_find(folders.begin(), folders.end(), nested) == folders.end()) return {};
  return usage_error("several of these sources would land in one another's folders",
                     "copy them one at a time");
}

Status synchronize(const SyncRequest& request, Observer& observer, const Cancel& cancel) {
  const SyncOptions& options = request.options;
  STAGE_TRY(check_options(options));
  STAGE_TRY(refuse_nested_destinations(request.mappings));
  if (options.sums) return synchronize_with_sums(request, observer, cancel);
  if (!options.pack && !options.unpack) {
    return options.mode == SyncOptions::Mode::verify ? backup::verify(request, observer, cancel)
                                                     : copy_plainly(request, observer, cancel);
  }
  STAGE_TRY(refuse_files_as_shards(request));
  if (options.pack) {
    STAGE_TRY(refuse_changes_in_backups(request, cancel));
    STAGE_TRY(name_packed_sources(request, observer, cancel));
  }
  STAGE_ASSIGN(const UnfitRoots unfit,
               options.mode == SyncOptions::Mode::apply
                   ? find_unfit_roots(request.destination, request.mappings, cancel)
                   : UnfitRoots{});
  for (const Mapping& mapping : request.mappings) {
    if (unfit.contains(&mapping)) {
      observer.on_problem({Problem::What::failed, std::string(name_of(mapping.destination.path)),
                           unfit.at(&mapping)});
      continue;
    }
    STAGE_TRY(options.pack ? push_shards(request, mapping, observer, cancel)
                           : unpack_shards(request, mapping, observer, cancel));
  }
  return {};
}

}  // namespace stage
