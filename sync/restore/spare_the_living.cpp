#include "sync/restore/spare_the_living.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/fingerprints.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/formats/git.hpp"
#include "sync/formats/sqlite.hpp"

namespace stage::backup {
namespace {

using PackedRefs = ByName<std::string>;

/// Git cannot have both "a" and "a/b".
bool clashes_with_packed(const std::string& name, const PackedRefs& packed) {
  const auto below = packed.lower_bound(name + '/');
  if (below != packed.end() && is_within(below->first, name)) return true;
  for (std::string_view above = parent_of(name); !above.empty(); above = parent_of(above)) {
    if (packed.contains(above)) return true;
  }
  return false;
}

class Sparer {
public:
  Sparer(Run& run, const Parts& parts, Transport& backup)
      : run_(run), ends_(run.ends), parts_(parts), backup_(backup) {
    for (Step& step : run.plan.steps) steps_.emplace(step.path, &step);
  }

  Status spare() {
    STAGE_TRY(look_for_foreign_logs());
    for (const auto& [path, owners] : parts_.owners) {
      Step* part = step_at(path);
      if (part != nullptr && part->writes()) STAGE_TRY(join_owner(*part, owners));
      if (part == nullptr) STAGE_TRY(note_excluded_log(path, owners.front()));
    }
    end_merges_that_are_rolled_back();
    for (const auto& [path, ref] : parts_.loose_refs) {
      Step* step = step_at(path);
      if (step != nullptr && step->writes()) STAGE_TRY(hold_against_packed_refs(*step, ref));
      if (step != nullptr && step->writes()) send_before_head(*step, ref);
    }
    for (auto& [owner, bundle] : bundles_) add_to_plan(std::move(bundle));
    return {};
  }

private:
  struct Together {
    std::vector<Step*> owners;
    std::vector<Step*> parts;
  };

  [[nodiscard]] Step* step_at(std::string_view path) const {
    const auto found = steps_.find(path);
    return found == steps_.end() ? nullptr : found->second;
  }
  [[nodiscard]] std::string at_destination(std::string_view path) const {
    return join_path(run_.pairs.front().destination_root, path);
  }
  [[nodiscard]] bool is_chosen(std::string_view path) const {
    return ends_.source.digest_of(join_path("/", path)).has_value();
  }

  /// Whether the run leaves this file as the backup has it, and was asked to.
  [[nodiscard]] bool is_restored(const Step* step) const {
    const bool is_alike =
        step != nullptr && (step->is(Verdict::in_step) || step->is(Verdict::fix_metadata));
    return step != nullptr && (step->writes() || (is_alike && run_.rules.overwrite));
  }

  /// What is at the destination under a name that the plan has no step for.
  [[nodiscard]] Result<std::optional<Entry>> look_at(std::string_view path) const {
    const auto found =
        apply_one(ends_.destination, Change::inspect(at_destination(path)), ends_.cancel);
    if (found.is(ErrorKind::not_found)) return std::optional<Entry>();
    if (!found) return found.error().within("cannot look at " + printable(path));
    return std::optional(found->entry);
  }

  void withhold(Step& part, const std::string& why) const {
    if (part.source_is(Kind::folder)) {
      part.progress = Step::Progress::dropped;
      return;
    }
    run_.drop(part, Problem::What::skipped,
              {ErrorKind::failed, why, "a restore to a new folder brings both"});
  }

  Status join_owner(Step& part, const std::vector<std::string>& owners) {
    std::vector<Step*> restored;
    for (const std::string& owner : owners) {
      if (is_restored(step_at(owner))) {
        restored.push_back(step_at(owner));
        continue;
      }
      if (!is_chosen(owner)) {
        STAGE_ASSIGN(const auto there, look_at(owner));
        if (!there || there->kind == Kind::folder) continue;
      } else if (sqlite::is_a_log(part.path)) {
        // A database that is byte for byte the snapshot's is of the same moment, and needs its log.
        STAGE_ASSIGN(const auto differs, differs_at_destination(owner));
        if (differs == false) continue;
      }
      withhold(part, "it could damage " + printable(owner) + ", which is not restored with it");
      return {};
    }
    if (restored.empty() || !part.source_is(Kind::file)) return {};
    Together& together = bundles_[owners.front()];
    together.owners = std::move(restored);
    together.parts.push_back(&part);
    return {};
  }

  // Once HEAD is there, a rerun takes a young ref that is missing for a deleted one.
  void send_before_head(Step& step, const LooseRef& ref) {
    Step* head = step_at(join_path(parent_of(ref.packed_refs), git::kCoreFiles[0]));
    if (head == nullptr || !head->is(Verdict::create)) return;
    Together& together = bundles_[head->path];
    if (together.owners.empty()) together.owners = {head};
    together.parts.push_back(&step);
  }

  // A rerun withholds the parts of an owner that is there, so a missing owner must land last.
  void add_to_plan(Together together) {
    std::erase_if(together.owners, [](const Step* owner) { return !owner->writes(); });
    const auto is_missing = [](const Step* owner) { return !owner->destination; };
    const bool parts_first = std::ranges::all_of(together.owners, is_missing);
    Bundle bundle;
    (parts_first ? bundle.then : bundle.first) = together.owners;
    for (Step* part : together.parts)
      (parts_first && part->writes() ? bundle.first : bundle.then).push_back(part);
    for (const auto* steps : {&bundle.first, &bundle.then}) {
      for (Step* step : *steps) step->bundled = true;
    }
    run_.plan.bundles.push_back(std::move(bundle));
  }

  /// Logs that the destination has beside a database that is restored.
  Status look_for_foreign_logs() {
    for (Step& step : run_.plan.steps) {
      const auto database = sqlite::database_of(step.path);
      if (database && !step.source && step.destination_is(Kind::file))
        STAGE_TRY(heed_log(step.path, *database));
    }
    for (const auto& [path, owners] : parts_.owners) {
      if (step_at(path) != nullptr || !sqlite::database_of(path) ||
          !is_restored(step_at(owners.front())))
        continue;
      STAGE_ASSIGN(const auto is_foreign, differs_at_destination(path));
      if (is_foreign == true) STAGE_TRY(heed_log(path, owners.front()));
    }
    return {};
  }

  /// Empty if no file is there.
  Result<std::optional<bool>> differs_at_destination(const std::string& path) const {
    STAGE_ASSIGN(const auto there, look_at(path));
    if (!there || there->kind != Kind::file) return {std::nullopt};
    STAGE_ASSIGN(const auto read,
                 take_fingerprints(ends_.destination, {{at_destination(path), *there}},
                                   ends_.observer, ends_.throttle, ends_.cancel));
    return {!read[0] || read[0]->digest != ends_.source.digest_of(join_path("/", path))};
  }

  void remove_with(Step& owner, Step& part) {
    part.rule(Ruling::remove, run_.rules);
    Together& together = bundles_[owner.path];
    if (together.owners.empty()) together.owners = {&owner};
    together.parts.push_back(&part);
    ends_.observer.on_note(printable(part.path) + " is of another moment than " +
                           printable(owner.path) + ", so --overwrite removes it");
  }

  Status note_excluded_log(const std::string& path, const std::string& database) {
    if (!sqlite::is_a_log(path) || step_at(database) == nullptr || !step_at(database)->writes())
      return {};
    STAGE_ASSIGN(const auto there, look_at(path));
    if (!there) {
      ends_.observer.on_note(printable(database) + " may be incomplete or damaged without " +
                             printable(path) + ", which is left out");
    }
    return {};
  }

  /// With an earlier index, the next commit would record a merge that has none of its changes.
  void end_merges_that_are_rolled_back() {
    const auto exists = [this](const std::string& path) { return step_at(path) != nullptr; };
    for (Step& step : run_.plan.steps) {
      if (step.source || step.path.ends_with(".lock")) continue;
      const auto part = git::part_at(step.path, exists);
      Step* index =
          part && !part->loose_ref ? step_at(join_path(part->repository, git::kIndex)) : nullptr;
      if (index == nullptr || !index->is(Verdict::replace)) continue;
      if (step.destination_is(Kind::folder)) {
        ends_.observer.on_note(printable(step.path) +
                               " is left from work that --overwrite rolls back; remove it");
      } else {
        remove_with(*index, step);
      }
    }
  }

  Status heed_log(const std::string& path, std::string_view database_path) {
    Step* database = step_at(database_path);
    if (!is_restored(database) || !database->source_is(Kind::file)) return {};
    const auto start =
        read_start(ends_.destination, at_destination(path), sqlite::kMagicSize, ends_.cancel);
    if (ends_the_run(start)) return start.error();
    if (start ? !sqlite::would_be_replayed(*start) : start.is(ErrorKind::not_found)) return {};
    if (Step* log = step_at(path); start && log != nullptr && run_.rules.overwrite) {
      remove_with(*database, *log);
      Step* index = step_at(database->path + std::string(sqlite::kIndexSuffix));
      if (index != nullptr && !index->source) remove_with(*database, *index);
      return {};
    }
    run_.drop(*database, Problem::What::conflict,
              {ErrorKind::changed,
               printable(path) + " is there, from another moment, and could damage it",
               "move that file away, or use --overwrite to give it up", Reason::conflict});
    return {};
  }

  /// The repository's packed refs as the run will leave them. Null if it has none.
  Result<const PackedRefs*> packed_refs_after(const std::string& path) {
    const auto [known, is_new] = packed_after_.try_emplace(path);
    if (is_new) {
      const bool restored = step_at(path) != nullptr && step_at(path)->writes();
      const auto text =
          restored ? read_whole(ends_.source, join_path("/", path), git::kLargestRead, ends_.cancel)
                   : read_whole(ends_.destination, at_destination(path), git::kLargestRead,
                                ends_.cancel);
      if (text) known->second = git::parse_packed_refs(*text);
      // One that cannot be restored will not be there.
      if (ends_the_run(text) || (!text && !restored && !text.is(ErrorKind::not_found)))
        return text.error().within("cannot read " + printable(path));
    }
    return known->second ? &*known->second : nullptr;
  }

  /// Empty if the backup no longer has them, so that any entry counts as changed.
  Result<const PackedRefs*> packed_refs_then(const LooseRef& ref) {
    const auto& file = ref.packed_refs_then;
    const auto [known, is_new] = packed_then_.try_emplace(file ? file->item.digest : Digest());
    if (is_new && file) {
      const auto text = read_stored(backup_, *file, git::kLargestRead, ends_.cancel);
      if (ends_the_run(text)) return text.error();
      if (text) known->second = git::parse_packed_refs(*text);
    }
    return &known->second;
  }

  // A loose ref outranks its entry in packed-refs, so an old one would move its branch back.
  Status hold_against_packed_refs(Step& step, const LooseRef& ref) {
    const auto packed = join_path("/", ref.packed_refs);
    if (is_restored(step_at(ref.packed_refs)) && ref.packed_refs_then &&
        ref.packed_refs_then->item.digest == ends_.source.digest_of(packed))
      return {};
    STAGE_ASSIGN(const PackedRefs* after, packed_refs_after(ref.packed_refs));
    if (after == nullptr) return {};
    if (clashes_with_packed(ref.name, *after)) {
      run_.drop(step, Problem::What::skipped, {ErrorKind::failed, "a later ref stands in its way"});
      return {};
    }
    const std::string* now = find_named(*after, ref.name);
    // A ref that is there and differs is replaced, or it would go on outranking the entry.
    if (now != nullptr && Digest::of(*now) == ends_.source.digest_of(source_path(step))) {
      if (!step.destination) step.progress = Step::Progress::dropped;
      return {};
    }
    STAGE_ASSIGN(const PackedRefs* earlier, packed_refs_then(ref));
    const std::string* then = find_named(*earlier, ref.name);
    if (now == nullptr ? then == nullptr : then != nullptr && *then == *now) return {};
    run_.drop(step, Problem::What::skipped,
              {ErrorKind::failed, "its entry in packed-refs has changed since, and is newer"});
    return {};
  }

  Run& run_;
  const Endpoints& ends_;
  const Parts& parts_;
  Transport& backup_;
  std::unordered_map<std::string_view, Step*> steps_;
  ByName<Together> bundles_;  ///< By the first of the owner's files.
  ByName<std::optional<PackedRefs>> packed_after_;
  std::map<Digest, PackedRefs> packed_then_;
};

}  // namespace

Status spare_the_living(Run& run, const Parts& parts, Transport& backup) {
  return Sparer(run, parts, backup).spare();
}

}  // namespace stage::backup
