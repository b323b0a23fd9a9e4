#include "sync/restore/restore.hpp"

#include "base/paths.hpp"
#include "sync/relayed_observer.hpp"
#include "sync/restore/slices.hpp"
#include "sync/restore/spare_the_living.hpp"

namespace stage::backup {
namespace {

/// Makes the engine's runs on all slices look like one.
class SliceObserver final : public RelayedObserver {
public:
  SliceObserver(Observer& next, std::optional<Demand> in_all)
      : RelayedObserver(next), left_(in_all) {}

  void on_phase(Phase phase, std::uint64_t files, std::uint64_t bytes) override {
    const std::lock_guard lock(mutex_);
    const bool is_of_all = left_ && phase == Phase::copying;
    if (phase != Phase::scanning)
      RelayedObserver::on_phase(phase, is_of_all ? std::max(files, left_->files) : files,
                                is_of_all ? std::max(bytes, left_->bytes) : bytes);
  }

  void on_effect(const Effect& effect) override {
    if (effect.is_folder && unfinished_folders.contains(effect.path == "." ? "" : effect.path))
      return;
    RelayedObserver::on_effect(effect);
    const std::lock_guard lock(mutex_);
    if (!left_) return;
    left_->files -= std::min<std::uint64_t>(left_->files, 1);
    left_->bytes -= std::min(left_->bytes, effect.size);
  }

  void on_problem(const Problem& problem) override {
    RelayedObserver::on_problem(problem);
    const std::lock_guard lock(mutex_);
    if (problem.is_failure()) short_folders.emplace(parent_of(problem.path));
  }

  std::set<std::string> unfinished_folders;
  /// Those in which something did not arrive.
  std::set<std::string> short_folders;

private:
  std::mutex mutex_;
  std::optional<Demand> left_;
};

ByName<Listing> destination_listings(const Slice& slice, const Wanted& wanted) {
  ByName<Listing> listings;
  for (const auto& [path, file] : slice.items) {
    if (!file.there) continue;
    if (const auto folder = listings.find(parent_of(path)); folder != listings.end())
      folder->second.emplace_back(file.there->entry).name = name_of(path);
    if (file.there->entry.kind != Kind::folder || !file.there->examined) continue;
    const Listing* bystanders = find_named(wanted.bystanders, path);
    listings[path] = bystanders == nullptr ? Listing() : *bystanders;
  }
  for (auto& [path, listing] : listings) sort_listing(listing);
  return listings;
}

Status restore_in_slices(const RestoreRequest& request, const Resolved& to, const Parts& parts,
                         const Wanted& wanted, const Endpoints& ends) {
  SyncOptions options = request.options;
  const bool is_sliced = wanted.items.size() > request.slice_size;
  if (Status fits =
          is_sliced && options.admit ? std::exchange(options.admit, {})(wanted.missing) : Status{};
      !fits) {
    if (options.mode == SyncOptions::Mode::apply) return fits;
    ends.observer.on_note("a real run would end with: " + fits.error().sentence());
  }
  SliceObserver observer(ends.observer, is_sliced ? std::optional(wanted.missing) : std::nullopt);
  return for_each_slice(wanted.items, request.slice_size, options.markers, [&](Slice slice) {
    const ByName<Listing> listings = destination_listings(slice, wanted);
    options.known_destination = &listings;
    options.amend = [&, is_last = slice.is_last](Run& run) {
      for (const std::string& folder : observer.short_folders)
        run.shortfalls->add(join_path(to.path, folder));
      for (const std::string& folder : wanted.limited_folders)
        run.left_out->add(join_path(to.path, folder));
      return is_last ? spare_the_living(run, parts, request.backup.place) : Status{};
    };
    observer.unfinished_folders = std::move(slice.unfinished_folders);
    ByName<ArchivedItem> items;
    while (!slice.items.empty()) {
      auto item = slice.items.extract(slice.items.begin());
      items.emplace_hint(items.end(), std::move(item.key()), std::move(item.mapped().archived));
    }
    Archive archive(request.backup.place, request.backup.root.path, std::move(items));
    return synchronize(
        {archive, request.destination, {{archive.root(), to}}, options, request.state}, observer,
        ends.cancel);
  });
}

}  // namespace

Status restore(RestoreRequest request, RestoreResult& result, Observer& observer,
               const Cancel& cancel) {
  SyncOptions& options = request.options;
  // What is in a backup was chosen when it was made.
  options.filter.read_ignore_files = false;
  options.filter.outside_links = OutsideLinks::ignore;
  options.rules.checksum = options.rules.overwrite;
  options.rules.only_missing = !options.rules.overwrite;
  const Choice& choice = request.choice;
  const ReadingOptions how{
      .depth = choice.at || choice.gone_since ? Depth::all_snapshots : Depth::newest_snapshot,
      .destination = &request.destination,
      .reads_everything =
          !request.to.entry && choice.globs.empty() && options.mode == SyncOptions::Mode::apply,
      .reads_content_for = "a restore"};
  bool is_first_try = true;
  return read_backup(request.backup, how, observer, cancel, [&](const Reading& reading) -> Status {
    if (!std::exchange(is_first_try, false)) {
      STAGE_ASSIGN(auto again, request.destination.resolve({request.to.path}, cancel));
      STAGE_ASSIGN(request.to, std::move(again[0]));
    }
    STAGE_ASSIGN(Chosen chosen,
                 choose_for_restore(reading, choice, options.filter.flags, observer));
    const bool is_first_look = reading.suspects == nullptr;
    result.snapshot = chosen.snapshot;
    result.source = reading.store.snapshots()[chosen.snapshot].source;
    if (is_first_look) result.left_as_retired = chosen.left_as_retired;
    if (chosen.items.empty()) return {};
    STAGE_ASSIGN(const Wanted wanted,
                 hold_against_destination(chosen, request.to, options, request.fates, reading));
    if (is_first_look) {
      result.left_as_retired += wanted.left_as_retired;
      result.differences = wanted.differences;
    }
    chosen.items = {};
    observer.on_left_alone(wanted.left_existing, 0);
    return restore_in_slices(request, request.to, chosen.parts, wanted, reading.ends);
  });
}

}  // namespace stage::backup
