#include "cli/output/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/local_time.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kMostNotes = 10;

const char* word_for(Effect::What what) {
  return std::array{"create", "replace", "metadata", "mkdir", "delete", "moved", "rename"}
      [static_cast<std::size_t>(what)];
}

const char* word_for(Problem::What what) {
  return std::array{
      "failed",  "conflict", "differs", "missing", "vanished", "skipped",
      "damaged", "kept",     "outside", "cut",     "extra"}[static_cast<std::size_t>(what)];
}

std::string line_for(const Effect& effect) {
  const bool has_size =
      !effect.is_folder && effect.what != Effect::What::metadata && effect.size > 0;
  return fmt::format(
      "{:<9}{}{}{}{}{}", word_for(effect.what),
      effect.from.empty() ? "" : printable(effect.from) + " -> ", printable(effect.path),
      effect.is_folder ? "/" : "", has_size ? "  (" + format_bytes(effect.size) + ")" : "",
      effect.version ? "  the version of " + local_text(effect.version->seconds) : "");
}

Colour colour_for(Effect::What what) {
  if (what == Effect::What::remove) return Colour::red;
  if (what == Effect::What::replace) return Colour::yellow;
  return what == Effect::What::metadata ? Colour::none : Colour::green;
}

}  // namespace

std::uint64_t Tally::count(Problem::What what) const {
  return std::count_if(problems.begin(), problems.end(),
                       [what](const Problem& problem) { return problem.what == what; });
}

bool Tally::has_failures() const { return std::ranges::any_of(problems, &Problem::is_failure); }

void Tally::describe_problems(Json& document) const {
  document.array("problems");
  for (const Problem& problem : problems) {
    document.append("problems", Json()
                                    .text("kind", word_for(problem.what))
                                    .name("path", problem.path)
                                    .text("message", problem.cause.sentence()));
  }
}

void Tally::describe_changes(Json& document) const {
  document.array("changes");
  for (const Effect& effect : planned.read()) {
    Json change;
    change.text("action", word_for(effect.what))
        .name("path", effect.path)
        .count("size", effect.size);
    if (!effect.from.empty()) change.name("from", effect.from);
    document.append("changes", change);
  }
}

void Tally::describe(Json& document) const {
  document.count("files_copied", files_copied)
      .count("bytes_copied", bytes_copied)
      .count("bytes_sent", bytes_sent)
      .count("bytes_resumed", bytes_resumed)
      .count("bytes_spared", bytes_spared)
      .count("files_renamed", files_renamed)
      .count("files_unchanged", files_unchanged)
      .count("files_updated", files_updated)
      .count("folders_created", folders_created)
      .count("files_deleted", files_deleted)
      .count("files_extra", files_extra + count(Problem::What::extra))
      .count("files_failed", count(Problem::What::failed))
      .count("conflicts", count(Problem::What::conflict))
      .count("differences", count(Problem::What::differs) + count(Problem::What::missing))
      .count("files_vanished", count(Problem::What::vanished))
      .count("files_skipped", count(Problem::What::skipped))
      .count("files_kept", count(Problem::What::kept))
      .count("links_outside", count(Problem::What::outside))
      .count("files_cut", count(Problem::What::cut))
      .array("excluded");
  for (const auto& [rule, names] : excluded)
    document.append(
        "excluded",
        Json().text("rule", rule).count("files", names.files).count("folders", names.folders));
  describe_problems(document);
  describe_changes(document);
  document.array("notes");
  for (const std::string& note : notes) document.append_text("notes", note);
  document.number(
      "seconds",
      static_cast<double>(static_cast<std::int64_t>(seconds_since(start) * 1000)) / 1000);
}

Report::~Report() {
  for (const auto& [what, count] : named_) {
    if (count <= kMostNotes) continue;
    console_.note(
        fmt::format("and {} more {}; -v or --json names each", format_count(count - kMostNotes),
                    what == Problem::What::outside ? "links that lead out" : word_for(what)));
  }
  if (unshown_notes_ > 0)
    console_.note(fmt::format("and {}; -v shows them", counted(unshown_notes_, "more note")));
}

void Report::on_phase(Phase phase, std::uint64_t files, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  phase_ = phase;
  progress_.begin(phase, files, bytes);
  // Not for a scan alone: a watch that finds nothing to do lets the laptop sleep.
  if (files > 0 && phase != Phase::scanning && !awake_) awake_.emplace();
  if (phase != Phase::scanning) return;
  // A run that starts over meets its problems again, if they are still there.
  if (std::exchange(link_was_lost_, false)) {
    tally_.problems.resize(problems_before_scan_);
    counted_.clear();
    tally_.excluded.clear();
  }
  problems_before_scan_ = tally_.problems.size();
}

void Report::on_bytes(std::uint64_t count) {
  progress_.add_bytes(count);
  const std::lock_guard lock(mutex_);
  if (phase_ == Phase::copying) tally_.bytes_sent += count;
}

void Report::on_resumed(std::uint64_t bytes) {
  progress_.skip_bytes(bytes);
  const std::lock_guard lock(mutex_);
  tally_.bytes_resumed += bytes;
}

void Report::on_spared(std::uint64_t bytes) {
  progress_.skip_bytes(bytes);
  const std::lock_guard lock(mutex_);
  tally_.bytes_spared += bytes;
}

void Report::on_left_alone(std::uint64_t unchanged, std::uint64_t extra) {
  const std::lock_guard lock(mutex_);
  tally_.files_unchanged += unchanged - std::min(unchanged, std::exchange(done_before_, 0));
  tally_.files_extra += extra;
}

void Report::on_excluded(const std::string& rule, Exclusions count) {
  const std::lock_guard lock(mutex_);
  tally_.excluded[rule].files += count.files;
  tally_.excluded[rule].folders += count.folders;
}

void Report::on_effect(const Effect& effect) {
  const std::lock_guard lock(mutex_);
  switch (effect.what) {
    case Effect::What::create:
    case Effect::What::replace:
      ++tally_.files_copied;
      tally_.bytes_copied += effect.size;
      progress_.add_files(1);
      if (effect.size == 0 &&
          counted_.contains(word_for(Problem::What::outside) + printable(effect.path)))
        tally_.new_links_outside.push_back(effect.path);
      break;
    case Effect::What::metadata:
      ++(effect.is_folder ? tally_.folders_updated : tally_.files_updated);
      break;
    case Effect::What::move: ++tally_.files_moved; break;
    case Effect::What::rename: ++tally_.files_renamed; break;
    case Effect::What::mkdir: ++tally_.folders_created; break;
    case Effect::What::remove:
      ++(effect.is_folder ? tally_.folders_deleted : tally_.files_deleted);
      tally_.bytes_deleted += effect.size;
      break;
  }
  if (dry_run_) {
    tally_.planned.add(effect);
    if (!console_.is_quiet()) console_.result(line_for(effect), colour_for(effect.what));
  } else if (options_.names_each_change) {
    console_.say(local_text(wall_clock().seconds, "%H:%M:%S  ") + line_for(effect),
                 colour_for(effect.what));
    for (const auto what : {Problem::What::failed, Problem::What::conflict, Problem::What::kept})
      shown_.erase(word_for(what) + printable(effect.path));
  } else if (console_.wants_detail()) {
    console_.detail(line_for(effect));
  }
}

void Report::on_only_copy(const Entry& copy) {
  const std::lock_guard lock(mutex_);
  Entry& oldest = tally_.oldest_moved ? *tally_.oldest_moved : tally_.oldest_moved.emplace(copy);
  oldest.stamp.mtime = std::min(oldest.stamp.mtime, copy.stamp.mtime);
  oldest.atime = std::min(oldest.atime, copy.atime);
  oldest.ctime = std::min(oldest.ctime, copy.ctime);
}

void Report::on_shard_written() {
  const std::lock_guard lock(mutex_);
  ++tally_.shards_written;
}

void Report::on_problem(const Problem& reported) {
  Problem problem = reported;
  if (std::string advice = options_.advise ? options_.advise(problem) : ""; !advice.empty())
    problem.cause.hint = std::move(advice);
  const std::lock_guard lock(mutex_);
  const std::string path = printable(problem.path);
  // A move looks at each file twice.
  if (counted_.insert(word_for(problem.what) + path).second) tally_.problems.push_back(problem);
  if (!shown_.insert(word_for(problem.what) + path).second) return;
  const std::string cause = problem.cause.sentence();
  if (problem.follows) return console_.detail(fmt::format("{}: {}", path, cause));
  switch (problem.what) {
    case Problem::What::damaged:
    case Problem::What::failed: return console_.error(fmt::format("{}: {}", path, cause));
    case Problem::What::conflict:
      return console_.error(fmt::format("conflict at {}: {}", path, cause));
    case Problem::What::missing:
      return console_.result(
          "missing  " + path + (problem.cause.kind == ErrorKind::damaged ? ": " + cause : ""),
          Colour::red);
    case Problem::What::extra: return console_.result("extra    " + path, Colour::red);
    case Problem::What::differs:
      return console_.result(fmt::format("differs  {}: {}", path, cause), Colour::red);
    case Problem::What::vanished:
    case Problem::What::skipped:
      return console_.firm_note(fmt::format("skipped {}: {}", path, cause));
    case Problem::What::kept:
    case Problem::What::cut:
    case Problem::What::outside: {
      const std::string line = fmt::format(
          "{} {}: {}", problem.what == Problem::What::outside ? "link" : word_for(problem.what),
          path, cause);
      return ++named_[problem.what] <= kMostNotes ? console_.note(line) : console_.detail(line);
    }
  }
}

void Report::on_note(const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (!shown_.insert(text).second) return;
  tally_.notes.push_back(text);
  if (tally_.notes.size() <= kMostNotes) return console_.mild_warning(text);
  ++unshown_notes_;
  console_.detail(text);
}

void Report::on_link_lost(const Error& cause, Millis delay) {
  const std::lock_guard lock(mutex_);
  const std::string text = fmt::format("{}; trying again in {}", cause.message,
                                       format_seconds(static_cast<double>(delay.count()) / 1000));
  tally_.notes.push_back(text);
  console_.note(text);
  link_was_lost_ = true;
  done_before_ = tally_.files_copied + tally_.files_updated + tally_.files_unchanged;
  tally_.files_extra = 0;
}

}  // namespace stage::cli
