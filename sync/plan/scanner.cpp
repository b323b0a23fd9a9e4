#include "sync/plan/scanner.hpp"

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "sync/apply/head_start.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/formats/git.hpp"
#include "sync/formats/sqlite.hpp"
#include "sync/plan/saved_files.hpp"
#include "sync/plan/side_files.hpp"
#include "sync/plan/unfit_names.hpp"
#include "sync/plan/unfit_roots.hpp"
#include "sync/safety/backups.hpp"
#include "sync/scan/links.hpp"
#include "sync/scan/walk.hpp"

namespace stage {
namespace {

/// Listings that come early have to be held. In a larger tree the levels overlap anyway.
constexpr std::size_t kMostNamesExpected = 20'000;

using Names = std::set<std::string, std::less<>>;

/// A folder whose listings are on their way.
struct Descent {
  Step* step;
  Scope scope;
  bool shared;
  bool in_the_way;
  bool is_ready = false;  ///< It and those above it are new, or can be written in.
};

bool is_ready_for_files(const Step& folder) {
  return folder.is(Verdict::create) ||
         (folder.source_is(Kind::folder) && folder.destination_is(Kind::folder) &&
          (folder.destination->mode & 0700) == 0700);
}

/// Whether copies made in this folder belong to a project.
bool is_shared(const Step& folder, bool parent_shared) {
  // What lies in a private folder is private, whatever its own mode.
  if (folder.source && (folder.source->mode & 0001) == 0 && folder.parent != nullptr) return false;
  if (!folder.destination_is(Kind::folder)) return parent_shared;
  const std::uint16_t mode = folder.destination->mode;
  // A mode that only mirrors the source's says nothing about the destination.
  if (!parent_shared)
    return is_shared_folder(mode) && !(folder.source && is_shared_folder(folder.source->mode));
  return folder.parent == nullptr ? is_shared_folder(mode) : (mode & kSetgid) != 0;
}

class Scanner {
public:
  explicit Scanner(Run& run)
      : run_(run),
        plan_(run.plan),
        walk_(run.ends.source, &run.ends.destination, run.options.filter.follow_links,
              run.ends.observer) {}

  Status scan() {
    walk_.first_side_is_copied();
    if (!run_.rules.checksum)
      walk_.allow(1, {.as_last_seen = [this](const std::string& path) { return as_left(path); }});
    if (run_.options.selects_saves) {
      STAGE_ASSIGN(looked_up_, look_up_selection(run_, run_.pairs.front()));
    }
    STAGE_ASSIGN(unfit_roots_, find_unfit_roots(run_));
    for (Pair& pair : run_.pairs) {
      if (pair.is_tree()) {
        start_tree(pair);
      } else {
        STAGE_TRY(start_files(pair));
      }
    }
    STAGE_TRY(walk_.run(run_.ends.cancel));
    plan_.listed = Steady::now();
    return head_start_.finish();
  }

private:
  void start_tree(Pair& pair) {
    const Mapping& mapping = *pair.mappings[0];
    const bool parent_shared = is_shared_folder(mapping.destination.ancestor_entry.mode);
    const FolderRecords& records = pair.ledger->folder("");
    Step& root = plan_.steps.emplace_back(
        Step{.source = mapping.source.entry,
             .destination = looked_up_ ? looked_up_->root : mapping.destination.entry,
             .remembered = remember({.agreed = find_named(records.agreed, ""),
                                     .intended = find_named(records.intended, "")}),
             .pair = &pair});
    root.mode = run_.rules.modes.mode_for(*root.source, parent_shared);
    // A root that exists keeps its mode, unless a stopped run had yet to set it.
    if (root.destination_is(Kind::folder)) {
      root.mode = root.intended() == nullptr
                      ? root.destination->mode
                      : root.intended()->destination.mode | (root.destination->mode & kSetgid);
    }
    root.decide(run_.rules);
    if (const auto unfit = unfit_roots_.find(&mapping); unfit != unfit_roots_.end())
      return run_.drop(root, Problem::What::failed, unfit->second);
    if (root.is(Verdict::conflict_kind)) return;
    // Another --shard job may have made the root a moment ago, and not yet opened it to the group.
    const bool shared =
        is_shared(root, parent_shared) ||
        (run_.options.filter.partition.is_part() && parent_shared && (root.mode & kSetgid) != 0);
    list({&root, Scope(run_.options.filter, pair.source_root), shared, false,
          head_start_.suits(pair) && is_ready_for_files(root)});
    if (root.destination && run_.pairs.size() == 1) expect_known_folders(pair);
  }

  /// What the ledger says that a folder of the destination holds.
  [[nodiscard]] Listing as_left(const std::string& folder) const {
    Listing entries;
    for (const Pair& pair : run_.pairs) {
      if (!pair.is_tree() || !is_within(folder, pair.destination_root)) continue;
      const auto records = pair.ledger->glance(path_below(pair.destination_root, folder));
      for (const auto& [name, record] : records->agreed) {
        const SideRecord& left = record.destination;
        if (!record.moved)
          entries.push_back(
              {.name = name, .kind = record.kind, .mode = left.mode, .stamp = left.stamp});
      }
      break;
    }
    return entries;
  }

  /// Each level of a tree costs round trips. The ledger knows the folders of all levels at once.
  void expect_known_folders(const Pair& pair) {
    if (run_.options.filter.selection || run_.options.known_destination != nullptr) return;
    const auto is_far = [](const Capabilities& place) {
      return !place.local && !place.keeps_listings;
    };
    const Scope scope(run_.options.filter, pair.source_root);
    std::set<std::string_view> wanted{""};
    const std::vector<std::string> known = pair.ledger->first_folders(kMostNamesExpected);
    for (const std::string& path : known) {
      if (path.empty() || !wanted.contains(parent_of(path)) || scope.ignores(path, true)) continue;
      wanted.insert(path);
      if (is_far(run_.rules.source)) walk_.expect(0, join_path(pair.source_root, path));
      if (is_far(run_.rules.destination)) walk_.expect(1, join_path(pair.destination_root, path));
    }
  }

  /// Whether only its time or mode may be changed, which its other names would feel too.
  static bool may_need_link_count(const Mapping* mapping) {
    const Entry& source = *mapping->source.entry;
    const auto& copy = mapping->destination.entry;
    return copy && copy->names == 0 && copy->stamp.size == source.stamp.size &&
           (copy->mode != source.mode || copy->stamp.mtime.seconds != source.stamp.mtime.seconds);
  }

  // Named files were looked up already. Their folder is listed only for what that does not show.
  Status start_files(Pair& pair) {
    STAGE_ASSIGN(const SideFiles side_files, look_up_side_files(run_, pair));
    const Resolved& first = pair.mappings[0]->destination;
    const std::string folder(parent_of(first.path));
    const bool search =
        first.ancestor == folder &&
        (!pair.ledger->last_run_finished() || !pair.ledger->folder("").partials.empty() ||
         std::ranges::any_of(pair.mappings, may_need_link_count));
    if (listener_ != nullptr)
      listener_->before_listing(std::string(parent_of(pair.mappings[0]->source.path)));
    walk_.add(std::nullopt, search ? std::optional(folder) : std::nullopt,
              [this, &pair, side_files](const Result<Listing>&, Result<Listing> found) {
                plan_files(pair, side_files, found ? std::move(*found) : Listing());
                return Status{};
              });
    return {};
  }

  void plan_files(Pair& pair, const SideFiles& side_files, const Listing& listed) {
    const Scope scope(run_.options.filter, pair.source_root);
    const auto is_admitted = [&scope](const Entry& file) { return scope.admits(file.name, false); };
    Listing source;
    Listing destination;
    std::ranges::copy_if(side_files.source, std::back_inserter(source), is_admitted);
    std::ranges::copy_if(side_files.destination, std::back_inserter(destination), is_admitted);
    std::ranges::copy_if(listed, std::back_inserter(destination), [](const Entry& entry) {
      return writer_of_temporary(entry.name).has_value();
    });
    for (const Mapping* mapping : pair.mappings) {
      if (!is_admitted(*mapping->source.entry)) continue;
      if (const auto unfit = unfit_roots_.find(mapping); unfit != unfit_roots_.end()) {
        Step step{.path = std::string(name_of(mapping->destination.path)), .pair = &pair};
        run_.drop(step, Problem::What::failed, unfit->second);
        continue;
      }
      const std::string name =
          mapping->source.path == pair.source_root ? "" : mapping->source.entry->name;
      source.emplace_back(*mapping->source.entry).name = name;
      if (!mapping->destination.entry) continue;
      Entry& copy = destination.emplace_back(*mapping->destination.entry);
      if (const Entry* as_listed = find_entry(listed, copy.name)) copy.names = as_listed->names;
      copy.name = name;
    }
    sort_listing(source);
    sort_listing(destination);
    // Progress on a file that was not named this time is kept, unless that file is gone.
    const auto named = [&](std::string_view name, bool) {
      if (find_entry(source, name) != nullptr ||
          (sqlite::database_of(name) && find_entry(destination, name) != nullptr))
        return true;
      const Change look = Change::inspect(join_path(pair.source_root, name));
      return pair.ledger->folder("").partials.contains(name) &&
             apply_one(run_.ends.source, look, run_.ends.cancel).is(ErrorKind::not_found);
    };
    const Resolved& first = pair.mappings[0]->destination;
    const bool shared = is_shared_folder(first.ancestor_entry.mode);
    FolderPlan planned = plan_folder({.source = source,
                                      .destination = destination,
                                      .records = pair.ledger->folder(""),
                                      .our_writers = pair.ledger->writers(),
                                      .admits = named,
                                      .shared = shared,
                                      .now = now_,
                                      .limits = run_.options.filter.limits},
                                     run_.rules);
    adopt(std::move(planned), pair, std::string(parent_of(first.path)),
          {nullptr, scope, shared, false});
  }

  void list(Descent descent) {
    const Step& step = *descent.step;
    const auto side = [](bool wanted, std::string path) {
      return wanted ? std::optional(std::move(path)) : std::nullopt;
    };
    if (listener_ != nullptr && step.source_is(Kind::folder))
      listener_->before_listing(source_path(step));
    const ByName<Listing>* given =
        looked_up_ ? &looked_up_->listings : run_.options.known_destination;
    const Listing* known = given != nullptr && step.destination_is(Kind::folder)
                               ? find_named(*given, step.path)
                               : nullptr;
    walk_.add(side(step.source_is(Kind::folder), source_path(step)),
              side(step.destination_is(Kind::folder) && known == nullptr, destination_path(step)),
              [this, known, descent = std::move(descent)](Result<Listing> source,
                                                          Result<Listing> destination) mutable {
                if (known != nullptr) destination = *known;
                return visit(descent, source, destination,
                             /*is_listed=*/known == nullptr || !looked_up_);
              });
  }

  // A folder that cannot be listed on either side is left whole as it is, --delete or not.
  Status visit(Descent& descent, Result<Listing>& source, const Result<Listing>& destination,
               bool is_listed) {
    Step& step = *descent.step;
    Status readable = source ? descent.scope.read_ignore_file(run_.ends.source, source_path(step),
                                                              *source, run_.ends.cancel)
                             : source.error();
    if (ends_the_run(readable)) return readable;
    if (!readable) {
      run_.drop_unreadable(step, readable.error());
      return {};
    }
    if (!destination) {
      run_.drop(step, Problem::What::failed,
                destination.error().within("cannot list the destination"));
      return {};
    }
    STAGE_ASSIGN(const bool is_apart,
                 set_backup_apart(run_, step, descent.scope, *source, *destination));
    if (is_apart) return {};
    Pair& pair = *step.pair;
    if (listener_ != nullptr && step.source_is(Kind::folder))
      listener_->on_listed(source_path(step), descent.scope);
    STAGE_TRY(links_.examine(pair.source_root, pair.mappings[0]->label, descent.scope, *source));
    if (run_.options.mode != SyncOptions::Mode::verify && run_.options.known_destination == nullptr)
      descent.scope.report_exclusions(*source, run_.ends.observer);
    for (std::string& path : descent.scope.absent_selections(*source)) {
      if (run_.options.selects_saves) break;
      if (run_.rules.deletes() && find_entry(*destination, name_of(path)) != nullptr) continue;
      Step absent{.path = std::move(path), .pair = &pair};
      run_.drop(absent, Problem::What::failed, not_in_the_source());
    }
    const auto is_wanted = [&](const Entry& entry) {
      return descent.scope.admits(entry.name, entry.kind == Kind::folder) &&
             run_.options.filter.limits.admit(entry);
    };
    STAGE_ASSIGN(const Names left_out,
                 drop_impossible(pair, step.path, *source, *destination, is_wanted));
    // What such a listing lacks has not gone for certain, so its copy must not be deleted.
    const bool is_partial =
        run_.rules.deletes() && !descent.in_the_way && walk_.why_partial(source_path(step));
    const auto admits = [&](std::string_view name, bool is_folder) {
      return descent.scope.admits(name, is_folder) && !left_out.contains(name) &&
             (!is_partial || find_entry(*source, name) != nullptr);
    };
    // A larger file may be at the destination under another name, which only the whole plan shows.
    const std::uint64_t largest =
        pair.mappings[0]->destination.entry ? kWorthCopying : kResumableSize;
    bool has_new_files = false;
    const auto takes_new_file = [&](const Entry& file, std::uint16_t mode) {
      if (!descent.is_ready || file.stamp.size >= largest || file.name == git::kIndex ||
          is_marker(file))
        return false;
      head_start_.hold(step, file, mode);
      count_as_work(file);
      return has_new_files = true;
    };
    const bool may_be_unfinished =
        run_.options.filter.partition.is_part() ||
        (pair.ledger->has_history() && !pair.ledger->last_run_finished());
    adopt(plan_folder({.path = step.path,
                       .source = *source,
                       .destination = *destination,
                       .records = *pair.ledger->glance(step.path),
                       .our_writers = pair.ledger->writers(),
                       .admits = admits,
                       .shared = descent.shared,
                       .in_the_way = descent.in_the_way,
                       .now = now_,
                       .takes_new_file = takes_new_file,
                       .limits = run_.options.filter.limits,
                       .may_be_unfinished = may_be_unfinished,
                       .is_listed = is_listed},
                      run_.rules),
          pair, destination_path(step), descent);
    step.touched |= has_new_files;
    head_start_.release();
    return {};
  }

  /// Reports what cannot be looked at, and what the destination cannot hold. Gives the names that
  /// the plan is to leave alone.
  Result<Names> drop_impossible(Pair& pair, const std::string& folder, const Listing& source,
                                const Listing& destination,
                                const std::function<bool(const Entry&)>& is_wanted) {
    UnfitNames unfit;
    if (run_.applies() && run_.rules.destination.is_a_disk) {
      const auto try_the_disk = [&] { return disk_of(pair); };
      STAGE_ASSIGN(unfit, find_unfit_names(try_the_disk, source, destination, is_wanted));
    }
    for (const Entry& entry : source) {
      if (entry.unseen && is_wanted(entry)) unfit.causes[entry.name] = cannot_look_at(entry);
    }
    Names names = std::move(unfit.stand_ins);
    for (auto& [name, cause] : unfit.causes) {
      names.insert(name);
      Step step{.path = join_path(folder, name), .pair = &pair};
      run_.drop(step, Problem::What::failed, std::move(cause));
    }
    return names;
  }

  Result<DiskNames> disk_of(Pair& pair) {
    if (!disks_.contains(&pair)) {
      const Resolved& root = pair.mappings[0]->destination;
      STAGE_ASSIGN(disks_[&pair],
                   DiskNames::of(run_.ends.destination, root.entry ? root.path : root.ancestor,
                                 pair.ledger->writer(), run_.ends.cancel));
    }
    return disks_.at(&pair);
  }

  [[nodiscard]] bool is_marker(const Entry& entry) const {
    return entry.kind == Kind::file &&
           run_.options.markers.excludes(entry.name, false).value_or(false);
  }

  void count_as_work(const Entry& file) {
    ++files_to_send_;
    bytes_to_send_ += file.stamp.size;
  }

  void adopt(FolderPlan planned, Pair& pair, const std::string& destination_folder,
             const Descent& descent) {
    const std::string path = descent.step == nullptr ? "" : descent.step->path;
    pair.census.add(planned.census);
    if (planned.is_limited) run_.left_out->add(destination_folder);
    plan_.unchanged += planned.unchanged;
    plan_.source_files += planned.source_files;
    plan_.destination_files += planned.destination_files;
    for (const std::string& name : planned.forgotten) pair.ledger->forget(join_path(path, name));
    for (const std::string& name : planned.stale_partials) {
      pair.ledger->set_partial(join_path(path, name), std::nullopt);
    }
    for (const std::string& name : planned.litter) {
      plan_.litter.push_back(join_path(destination_folder, name));
    }
    if (descent.step != nullptr) {
      descent.step->findings.occupied = planned.holds_others;
      descent.step->touched = !planned.litter.empty();
    }
    for (; !planned.steps.empty(); planned.steps.pop_front()) {
      Step& step = plan_.steps.emplace_back(std::move(planned.steps.front()));
      step.pair = &pair;
      step.parent = descent.step;
      follow_up(step, descent);
    }
    if (!run_.applies()) return;
    run_.ends.source.expect_work(files_to_send_, bytes_to_send_);
    run_.ends.destination.expect_work(files_to_send_, bytes_to_send_);
  }

  void follow_up(Step& step, const Descent& outer) {
    if (run_.options.filter.follow_links && step.source_is(Kind::link)) {
      return run_.drop(step, Problem::What::failed, broken_link());
    }
    step.is_marker = step.source && is_marker(*step.source);
    if (step.writes() && step.source_is(Kind::file)) count_as_work(*step.source);
    if (step.is(Verdict::create)) {
      ++plan_.new_in_steps.files;
      if (step.source_is(Kind::file) && !step.resume)
        plan_.new_in_steps.bytes += step.source->stamp.size;
    }
    const bool verifying = run_.options.mode == SyncOptions::Mode::verify;
    const bool replaced = step.is(Verdict::replace);
    const bool in_the_way = outer.in_the_way || (replaced && step.destination_is(Kind::folder));
    const bool enters = step.source_is(Kind::folder)
                            ? !step.is(Verdict::conflict_kind)
                            : step.destination_is(Kind::folder) &&
                                  (in_the_way || (!step.source && run_.rules.deletes()));
    if (!enters || (verifying && replaced)) return;
    auto scope = outer.scope.enter(step.source_is(Kind::folder) ? *step.source : *step.destination);
    if (!scope) return run_.drop(step, Problem::What::failed, scope.error());
    list({&step, std::move(*scope), is_shared(step, outer.shared), in_the_way,
          outer.is_ready && is_ready_for_files(step)});
  }

  Run& run_;
  Plan& plan_;
  Walk walk_;
  LinkExaminer links_{run_.ends.source, run_.options.filter, /*makes_relative=*/run_.options.move,
                      run_.ends.observer, run_.ends.cancel};
  FolderListener* const listener_ = run_.options.listener;
  std::optional<LookedUpNames> looked_up_;
  UnfitRoots unfit_roots_;
  std::map<const Pair*, DiskNames> disks_;
  HeadStart head_start_{run_};
  const std::int64_t now_ = wall_clock().seconds;
  std::uint64_t files_to_send_ = 0;
  std::uint64_t bytes_to_send_ = 0;
};

}  // namespace

Status scan(Run& run) {
  run.ends.observer.on_phase(Phase::scanning, 0, 0);
  return Scanner(run).scan();
}

}  // namespace stage
