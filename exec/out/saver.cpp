#include "exec/out/saver.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::exec {
namespace {

/// What is written for longer is no checkpoint, whatever its name, and is saved as it is.
constexpr auto kLongestWriting = 10min;

/// The checkpoint that `path` is or lies in.
const Checkpoint* checkpoint_around(std::string_view path, const Checkpoints& seen) {
  for (; !path.empty(); path = parent_of(path)) {
    if (const Checkpoint* found = find_named(seen, path)) return found;
  }
  return nullptr;
}

bool is_being_written(std::string_view path, const Entry& found, const Checkpoints& seen,
                      const backup::FateRules& rules) {
  const Checkpoint* checkpoint = checkpoint_around(path, seen);
  if (checkpoint == nullptr) return is_saved_state(path, found.kind, rules);
  if (checkpoint->busy_since) return Steady::now() - *checkpoint->busy_since < kLongestWriting;
  // Where its format shows a cut, the backup keeps the whole version before it.
  return checkpoint->kind == Kind::file && checkpoint->wholeness == Wholeness::unknown &&
         checkpoint->stamp != found.stamp;
}

}  // namespace

Saver::Saver(Output& output, const Checkpoints& at_first, const Log& log)
    : output_(output), log_(log) {
  for (const std::string& path : unsaved_among(at_first))
    anchors_[at_first.at(path).series] = {path, at_first.at(path).state};
}

std::vector<std::string> Saver::unsaved_among(const Checkpoints& seen) const {
  std::map<std::string_view, const Checkpoints::value_type*> newest;
  for (const auto& next : seen) {
    if (!next.second.is_whole()) continue;
    const auto*& best = newest[next.second.series];
    if (best == nullptr || best->second.recency < next.second.recency) best = &next;
  }
  std::vector<std::string> paths;
  const std::lock_guard lock(mutex_);
  for (const auto& [series, best] : newest) {
    const Anchor* anchor = find_named(anchors_, series);
    if (anchor == nullptr || anchor->state != best->second.state) paths.push_back(best->first);
  }
  return paths;
}

bool Saver::is_anchored(std::string_view path) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(anchors_, [path](const auto& anchor) {
    return is_within(path, anchor.second.path) || is_within(anchor.second.path, path);
  });
}

void Saver::say_once(const std::string& key, const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (said_.insert(key).second) log_.note(text);
}

void Saver::name_those_held_back(const Checkpoints& seen, Steady::duration patience) {
  for (const auto& [path, checkpoint] : seen) {
    if (!checkpoint.is_whole() && !backup::has_a_passing_name(name_of(path)) &&
        Steady::now() - checkpoint.busy_since.value_or(checkpoint.changed_at) > patience)
      say_once(checkpoint.series, fmt::format("{} {}, so a next job could not go on from it yet",
                                              printable(path), checkpoint.flaw()));
  }
}

void Saver::count_removals(const backup::BackupResult& result) {
  constexpr int kSavesThatShowAHabit = 10;
  std::string example;
  for (const auto& [file, moved_to] : result.gone.read()) {
    if (file.fate != backup::Fate::meant) continue;
    bytes_removed_ += file.stamp.size;
    example = file.path;
  }
  if (!example.empty() && ++saves_with_removals_ == kSavesThatShowAHabit)
    log_.note(
        fmt::format("the command keeps removing files such as {}, and the backup keeps them all "
                    "({} so far); if "
                    "they are checkpoints, name them under `checkpoints` in the configuration",
                    printable(example), format_bytes(bytes_removed_)));
}

Status Saver::save(const backup::BackupOptions& options, Findings& findings, const Cancel& cancel) {
  const auto start = Steady::now();
  backup::BackupResult result;
  Status outcome = output_.save(options, result, findings, cancel);
  if (result.snapshot)
    log_.detail(fmt::format("saved {} ({}) as snapshot {} in {}",
                            counted(findings.written.files, "file"),
                            format_bytes(findings.written.bytes), *result.snapshot,
                            format_seconds(seconds_since(start))));
  for (const std::string& note : findings.notes) say_once(note, note);
  count_removals(result);
  return outcome;
}

Status Saver::save_checkpoints(const Checkpoints& seen, const Cancel& cancel) {
  const std::vector<std::string> paths = unsaved_among(seen);
  if (paths.empty()) return {};
  backup::BackupOptions options = output_.request().options;
  // Thinning can wait.
  options.keep_versions.reset();
  options.retention = {};
  options.filter.selection.emplace();
  for (const std::string& path : paths) STAGE_TRY(options.filter.selection->add(path));
  options.passes_over = [&](std::string_view path, const Entry* found) {
    return found == nullptr ? is_anchored(path)
                            : is_being_written(path, *found, seen, options.fates);
  };
  // One that the job began to remove before it was listed gives no problem, and is not saved whole.
  std::set<std::string> listed_whole;
  const auto note_those_unchanged = [&] {
    for (const std::string& path : paths) {
      if (is_unchanged(output_.folder(), path, seen.at(path))) listed_whole.insert(path);
    }
  };
  options.admit = [&, admit = options.admit](const auto& demand) {
    note_those_unchanged();
    return admit ? admit(demand) : Status{};
  };
  Findings findings(log_);
  STAGE_TRY(save(options, findings, cancel));
  note_those_unchanged();
  const std::lock_guard lock(mutex_);
  for (const std::string& path : paths) {
    const auto is_about_it = [&path](const Problem& problem) {
      return is_within(problem.path, path) && problem.what != Problem::What::outside &&
             problem.what != Problem::What::skipped;
    };
    if (!listed_whole.contains(path) || std::ranges::any_of(findings.problems, is_about_it))
      continue;
    anchors_[seen.at(path).series] = {path, seen.at(path).state};
    if (findings.written.files > 0) has_made_progress_ = true;
  }
  return {};
}

Status Saver::save_all(const Checkpoints& seen, Command command, const Cancel& cancel) {
  backup::BackupOptions options = output_.request().options;
  options.passes_over = [&](std::string_view path, const Entry* found) {
    if (found == nullptr) return command != Command::finished && is_anchored(path);
    if (command == Command::running) return is_being_written(path, *found, seen, options.fates);
    // A writer that the command has left behind will not get to finish the next of a series.
    const Checkpoint* checkpoint = find_named(seen, path);
    if (checkpoint == nullptr || !checkpoint->is_open ||
        !backup::is_a_checkpoint({std::string(path), found->kind}, options.fates))
      return false;
    say_once(std::string(path), printable(path) + " is still open for writing, and is not saved");
    return true;
  };
  options.is_at_risk = [&seen](std::string_view path, const Entry& /*file*/) {
    const Checkpoint* checkpoint = checkpoint_around(path, seen);
    return checkpoint != nullptr && checkpoint->is_whole();
  };
  Findings findings(log_);
  const Status outcome = save(options, findings, cancel);
  // The next save takes what the command was just writing.
  if (command == Command::running)
    std::erase_if(findings.problems,
                  [](const Problem& problem) { return problem.cause.kind == ErrorKind::changed; });
  return findings.verdict(outcome);
}

}  // namespace stage::exec
