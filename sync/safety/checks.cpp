#include "sync/safety/checks.hpp"

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "sync/apply/steps.hpp"
#include "sync/removal/confirm.hpp"
#include "sync/shards/shard_set.hpp"
#include "sync/store/locate.hpp"
#include "sync/store/store_writer.hpp"

namespace stage {
namespace {

bool is_own_name(std::string_view path) {
  const std::string_view name = name_of(path);
  const auto is_mark = [&](std::string_view start) {
    return name_of(parent_of(path)) == backup::kOwnFolder && name.starts_with(name_of(start));
  };
  return writer_of_temporary(name) || name == "lock" || name.ends_with(".lock") ||
         name == kShardList || name == kShardsUnfinished ||
         backup::without_age_suffix(name).ends_with(backup::kIndexSuffix) ||
         path.ends_with(backup::kRecipe) || path.ends_with(backup::kSecondLabel) ||
         is_mark(backup::kUnfinished) || is_mark(backup::kCopying) || is_mark(backup::kVisited) ||
         parent_of(path).ends_with(backup::kDamaged);
}

bool has_same_content(Verdict verdict) {
  return verdict == Verdict::in_step || verdict == Verdict::fix_metadata;
}

/// As members' paths: the archive that shows a set of shards has its root at "/".
std::set<std::string_view> members_in(std::span<const Evidence> files) {
  std::set<std::string_view> paths;
  for (const Evidence& file : files) paths.insert(std::string_view(file.path()).substr(1));
  return paths;
}

}  // namespace

std::optional<Evidence> Checks::own_file(std::string path, std::optional<Entry> seen) {
  if (!is_own_name(path)) return std::nullopt;
  return Evidence(std::move(path), std::move(seen));
}

Evidence Checks::just_written(std::string path, const Outcome& written) {
  return {std::move(path), written.entry};
}

Evidence Checks::named_by_user(std::string path, std::optional<Entry> seen) {
  return {std::move(path), std::move(seen)};
}

std::optional<Evidence> Checks::copied_away(std::string path, const Entry& copied, Entry now) {
  if (now.stamp != copied.stamp) return std::nullopt;
  return Evidence(std::move(path), std::move(now));
}

std::optional<Evidence> Checks::saved(const Confirmation& reading) {
  if (reading.here.empty() || reading.here != reading.in_backup) return std::nullopt;
  return Evidence(reading.file.path, reading.file.entry);
}

std::optional<Evidence> Checks::replaceable(const Step& step, const Rules& rules) {
  if (!step.destination || step.is_dropped()) return std::nullopt;
  const Verdict verdict = decide(step.facts(), rules);
  if (verdict != Verdict::replace && !has_same_content(verdict)) return std::nullopt;
  return Evidence(destination_path(step), step.destination);
}

Status Checks::removable(const Run& run, const std::vector<Step*>& steps,
                         const std::function<void(Step&, Result<Evidence>)>& answer) {
  const auto grant = [&](Step& step) {
    answer(step, Evidence(destination_path(step), step.destination));
  };
  std::vector<Step*> to_ask;
  for (Step* step : steps) {
    if (!step->is(Verdict::remove)) {
      answer(*step, Error{ErrorKind::guard, "the plan does not remove it"});
    } else if (step->findings.in_the_way) {
      grant(*step);
    } else {
      to_ask.push_back(step);
    }
  }
  // A listing can leave a name out without saying so, so the source is asked about each.
  const auto look = [](const Step& step) { return Change::inspect(source_path(step)); };
  const auto looked = [&](Step& step, const Result<Outcome>& found) {
    if (found.is(ErrorKind::not_found)) return grant(step);
    answer(step, found ? Error{ErrorKind::changed,
                               "the source has it after all, so it was not deleted", "rerun"}
                       : found.error().within(
                             "not deleted, as the source cannot confirm that it is gone"));
  };
  return apply_to(run.ends.source, to_ask, look, looked, run.ends.cancel);
}

std::optional<Evidence> Checks::moved(const Step& step, const Rules& rules) {
  const Ledger& ledger = *step.pair->ledger;
  const Record* mark = ledger.find(step.path);
  const bool compared = rules.checksum && has_same_content(decide(step.facts(), rules));
  const bool marked = mark != nullptr && mark->moved && ledger.is_stored();
  if (!compared || !marked) return std::nullopt;
  return Evidence(source_path(step), step.source);
}

std::optional<Evidence> Checks::repacked(const Shard& old,
                                         std::span<const backup::Member> successor,
                                         std::span<const Evidence> replaced,
                                         std::span<const Evidence> removed) {
  const auto may_differ = members_in(replaced);
  const auto may_go = members_in(removed);
  std::map<std::string_view, const backup::Member*> kept;
  for (const backup::Member& member : successor) kept.emplace(member.path, &member);
  for (const backup::Member& member : old.pack.members) {
    if (may_go.contains(member.path)) continue;
    const auto found = kept.find(member.path);
    if (found == kept.end()) return std::nullopt;
    const backup::Member& now = *found->second;
    const bool alike =
        now.kind == member.kind && now.digest == member.digest && now.target == member.target;
    if (!alike && !may_differ.contains(member.path)) return std::nullopt;
  }
  return Evidence(old.tar_path, old.tar);
}

std::optional<Evidence> Checks::superseded(const Shard& old, const Shard& later) {
  const auto is_there = [&later](const backup::Member& member) {
    return later.pack.reaches(member);
  };
  if (later.id.number != old.id.number || later.id.generation <= old.id.generation ||
      later.cut_short || !std::ranges::all_of(later.pack.members, is_there))
    return std::nullopt;
  return Evidence(old.tar_path, old.tar);
}

std::optional<Evidence> Checks::kept_as_version(const backup::Store& store, std::string_view path,
                                                const Entry& seen, Digest digest) {
  if (!backup::is_in_versions(store, digest, seen.stamp.size)) return std::nullopt;
  return Evidence(store.at(path), seen);
}

std::optional<Evidence> Checks::superseded_manifest(const backup::Store& store,
                                                    std::uint32_t serial, std::string_view path) {
  const auto& layers = store.catalog.layers;
  if (layers.empty() || serial >= layers.back().serial || layers.back().bases.contains(serial))
    return std::nullopt;
  return Evidence(store.at(path), std::nullopt);
}

std::optional<Evidence> Checks::unnamed_pack(const backup::Store& store, std::string path) {
  const auto pack = backup::PackId::of_file(path);
  if (!pack || parent_of(path) != store.at(backup::kPacks) || store.place.shape_of(*pack) ||
      store.inventory.packs.contains(*pack))
    return std::nullopt;
  return Evidence(std::move(path), std::nullopt);
}

Result<std::vector<Evidence>> Checks::unneeded(const backup::StoreWriter& writer,
                                               std::span<const std::string> paths,
                                               const Cancel& cancel) {
  STAGE_TRY(writer.confirm_alone(cancel));
  std::vector<Evidence> files;
  for (const std::string& path : paths) files.push_back({writer.store.at(path), std::nullopt});
  return files;
}

}  // namespace stage
