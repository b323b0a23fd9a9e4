#include "cli/transfer/transfer.hpp"

#include <fmt/format.h>

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/commands/place_notes.hpp"
#include "cli/commands/quota_watch.hpp"
#include "cli/commands/tape_rules.hpp"
#include "cli/syntax/invocation.hpp"
#include "cli/syntax/times_flag.hpp"
#include "places/filter_paths.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kMostMappingsShown = 5;

void print_mappings(Console& console, const std::vector<Landing>& landings) {
  for (std::size_t i = 0; i < landings.size(); ++i) {
    const std::string line =
        fmt::format("{} -> {}", landings[i].source.shown(), landings[i].destination.shown());
    i < kMostMappingsShown ? console.say(line) : console.detail(line);
  }
  if (landings.size() > kMostMappingsShown) {
    console.say(fmt::format("({} in all)", counted(landings.size(), "source")));
  }
}

/// Either command takes any places, so swapped ones are no error.
void note_odd_direction(const std::string& command, const Landing& landing, Console& console) {
  const bool outward = landing.source.host.empty();
  if (outward == landing.destination.host.empty() || command != (outward ? "pull" : "push")) return;
  console.warning(fmt::format(
      "this {} copies {} this machine, as the source always comes first; Ctrl-C stops it", command,
      outward ? "from" : "to"));
}

void warn_of_the_purge(const cluster::SiteFolder& folder, const Tally& tally, bool is_packed,
                       Console& console) {
  if (!tally.oldest_moved || !folder.is_purged()) return;
  Entry oldest = *tally.oldest_moved;
  const std::int64_t now = wall_clock().seconds;
  // The purge sees the shards, and not their members.
  if (is_packed) oldest = {.stamp = {.mtime = {now}}, .atime = now, .ctime = now};
  // SFTP does not show a ctime, but that of a new copy is known.
  if (oldest.ctime == 0 && tally.files_copied >= tally.files_moved) oldest.ctime = now;
  const cluster::PurgeRule& rule = *folder.area()->purge;
  console.warning(
      fmt::format("the only copy is now in {}, where {}; the purge may take it from {} on",
                  folder.shown, rule.described(), local_text(rule.due(oldest, now), "%Y-%m-%d")));
}

}  // namespace

Transfer::Transfer(std::string command, TransferFlags& flags, Context& context, Tally& tally)
    : command_(std::move(command)),
      flags_(flags),
      options_(flags.options),
      context_(context),
      tally_(tally) {
  report_options_.advise = [this](const Problem& problem) { return advice_for(problem); };
}

Status Transfer::plan(const std::vector<std::string>& operands) {
  STAGE_ASSIGN(destination_, read_destination(operands.back()));
  for (const std::string& text : std::span(operands).first(operands.size() - 1)) {
    STAGE_ASSIGN(sources_.emplace_back(), read_source(text));
  }
  STAGE_TRY(land());
  print_mappings(context_.console, landings_);
  note_forgotten_colon(landings_[0].source, landings_[0].destination, context_);
  if (context_.console.is_watched()) note_odd_direction(command_, landings_[0], context_.console);
  return {};
}

Status Transfer::land() {
  sightings_ = {};
  std::vector<Place> sources;
  for (const Place& source : sources_) {
    STAGE_ASSIGN(std::vector<Place> matches, expand_wildcards(source, context_.places, sightings_));
    // How many match must not decide what DEST means.
    if (!matches.empty() && !destination_.ends_like_a_folder()) {
      return usage_error(fmt::format("{} may stand for several sources, which cannot all become {}",
                                     source.shown(), destination_.shown()),
                         fmt::format("write {}/ to put them inside it", destination_.as_typed()));
    }
    had_wildcards_ |= !matches.empty();
    if (matches.empty()) matches = {source};
    sources.insert(sources.end(), matches.begin(), matches.end());
  }
  STAGE_ASSIGN(landings_, plan_landings(sources, destination_));
  if (options_.filter.selection && landings_.size() > 1)
    return usage_error("--files-from takes one source");
  return {};
}

Status Transfer::look_up() {
  STAGE_ASSIGN(found_, look_up_landings(landings_, options_, context_.places));
  sightings_.add_to(found_);
  if (!found_.groups.empty())
    STAGE_TRY(heed_absolute_selections(options_.filter, *found_.groups[0].source,
                                       found_.groups[0].mappings[0].source.path,
                                       context_.interrupted));
  heed_paths_in_patterns(options_.filter, found_);
  return {};
}

Status Transfer::check_places() {
  STAGE_TRY(look_up());
  if (!found_.problems.empty())
    return found_.problems[0].cause.within(printable(found_.problems[0].path));
  if (found_.groups.empty()) return {};
  const MappingGroup& group = found_.groups[0];
  if (!group.mappings[0].unless_its_copy || !group.mappings[0].destination.entry) return {};
  // Only a plan shows whether that folder is this source's copy.
  SyncOptions planning = options_;
  planning.mode = SyncOptions::Mode::preview;
  Observer silent;
  return synchronize(
      {*group.source, *group.destination, group.mappings, planning, context_.state()}, silent,
      context_.interrupted);
}

Status Transfer::choose_times(const cluster::SiteFolder& folder) {
  const bool times_matter = !options_.pack && options_.mode != SyncOptions::Mode::verify;
  STAGE_ASSIGN(
      options_.rules.time_of_copies,
      time_for_copies(flags_.times, times_matter ? folder.area() : nullptr, context_.console));
  return {};
}

std::string Transfer::remedy_on_tape() const {
  if (options_.unpack) return "copy the shards as they are, without --unpack";
  // Shards are of one folder.
  if (only_mapping() == nullptr || only_mapping()->source.entry->kind != Kind::folder)
    return "run stage push --pack on a folder that holds them";
  return "run " +
         packing_line(landings_[0].source, landings_[0].destination, flags_.filter, context_.flags);
}

Status Transfer::run() {
  STAGE_TRY(look_up());
  if (found_.groups.empty()) return run_groups();
  const MappingGroup& group = found_.groups[0];
  const Mapping& first = group.mappings[0];
  const Place& place = group.landings[0].destination;
  if (options_.mode != SyncOptions::Mode::verify)
    note_new_parent(*group.destination, place, first.destination, context_);
  const cluster::SiteFolder folder =
      context_.places.at_site(place, *group.destination, first.destination);
  STAGE_TRY(choose_times(folder));
  if (options_.mode == SyncOptions::Mode::apply && first.source.entry->kind == Kind::folder)
    note_possible_namesake(first.destination, context_.console);
  if (options_.mode != SyncOptions::Mode::apply && !flags_.dry_run) return run_groups();

  QuotaWatch quota(context_, folder);
  if (!options_.force) options_.admit = quota.stopping_admission();
  if (const cluster::Tape* tape = tape_of(folder)) {
    if (!flags_.shard_size) options_.shard_size = tape->piece;
    keep_rules_of(*tape, remedy_on_tape(), options_);
  }
  Status status = run_groups();
  options_.admit = {};
  quota.explain(status, tally_);
  warn_of_the_purge(folder, tally_, options_.pack, context_.console);
  const bool is_replaced = options_.pack && options_.move && !flags_.dry_run;
  return status && is_replaced ? remove_emptied_sources() : status;
}

// Not one that was named as `env/.`, or through a link.
Status Transfer::remove_emptied_sources() const {
  for (const MappingGroup& group : found_.groups) {
    std::vector<Change> removals;
    for (std::size_t i = 0; i < group.mappings.size(); ++i) {
      const std::string& folder = group.mappings[i].source.path;
      if (group.landings[i].source.name() == name_of(folder))
        removals.push_back(Change::remove_folder(folder));
    }
    STAGE_TRY(tidy_up(*group.source, removals, context_.interrupted));
  }
  return {};
}

Status Transfer::run_again() {
  report_options_.names_each_change = true;
  tally_.problems.clear();
  STAGE_TRY(land());
  STAGE_TRY(look_up());
  if (options_.rules.time_of_copies) options_.rules.time_of_copies = present_time_for_copies();
  return run_groups();
}

Status Transfer::run_for(Selection saved) {
  report_options_.names_each_change = true;
  MappingGroup& group = found_.groups[0];
  STAGE_ASSIGN(auto source,
               group.source->resolve({group.mappings[0].source.path}, context_.interrupted));
  if (!source[0] || !source[0]->entry || source[0]->entry->kind != Kind::folder) return run_again();
  group.mappings[0].source = std::move(*source[0]);
  if (options_.rules.time_of_copies) options_.rules.time_of_copies = present_time_for_copies();
  // The scopes that a watcher keeps point into these options, so they are changed and not copied.
  const Rules rules = options_.rules;
  options_.rules.delete_known = options_.rules.delete_unknown = false;
  options_.filter.selection = std::move(saved);
  options_.selects_saves = true;
  Status status = run_groups();
  options_.rules = rules;
  options_.filter.selection.reset();
  options_.selects_saves = false;
  return status;
}

Status Transfer::run_groups() {
  Report report(context_.console, tally_, options_.mode == SyncOptions::Mode::preview,
                report_options_);
  for (const Problem& problem : found_.problems) report.on_problem(problem);
  for (const MappingGroup& group : found_.groups) {
    STAGE_TRY(
        synchronize({*group.source, *group.destination, group.mappings, options_, context_.state()},
                    report, context_.interrupted));
  }
  return {};
}

const Mapping* Transfer::only_mapping() const {
  return landings_.size() == 1 && !had_wildcards_ && !found_.groups.empty()
             ? found_.groups[0].mappings.data()
             : nullptr;
}

// --overwrite on the whole line would also replace every file that was edited at the destination.
std::string Transfer::advice_for(const Problem& problem) const {
  if (problem.cause.reason != Reason::conflict) return "";
  CommonFlags common = context_.flags;
  std::vector<std::string> words = words_for(common.flags(), is_a_setting);
  const char* verb = command_ == "pull" ? "pull" : "push";
  const bool are_plain_files = !problem.source_file.empty() && !options_.pack && !options_.unpack;
  for (const MappingGroup& group : found_.groups) {
    for (std::size_t i = 0; are_plain_files && i < group.mappings.size(); ++i) {
      const std::string& root = group.mappings[i].source.path;
      if (!is_within(problem.source_file, root)) continue;
      const std::string path = path_below(root, problem.source_file);
      for (const Place* place : {&group.landings[i].source, &group.landings[i].destination})
        words.push_back(as_operand(place->inside(path)));
      const std::string both = shell_line(words);
      const bool is_being_compared = command_ == "diff" && path.empty();
      return printable(fmt::format(
          "{}replace just this one with `stage {} --overwrite {}`",
          is_being_compared ? "" : "compare the two with `stage diff " + both + "`, and ", verb,
          both));
    }
  }
  if (only_mapping() == nullptr || only_mapping()->source.entry->kind != Kind::folder) return "";
  const auto shapes_the_copy = [](const std::string& flag) {
    return is_among(flag, "--pack --shard-size --unpack --follow-links --copy-unsafe-links");
  };
  for (std::string& word : words_for(flags_.copy_flags(), shapes_the_copy))
    words.push_back(std::move(word));
  words.insert(words.end(),
               {as_operand(landings_[0].source), as_operand(landings_[0].destination)});
  return printable(
      fmt::format("{}, and only it: `printf %s {} | stage {} --overwrite -0 --files-from - {}`",
                  problem.cause.hint, shell_quoted(problem.path), verb, shell_line(words)));
}

}  // namespace stage::cli
