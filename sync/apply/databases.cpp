#include "sync/apply/databases.hpp"

#include <algorithm>

#include "sync/apply/send.hpp"
#include "sync/apply/steps.hpp"
#include "sync/formats/sqlite.hpp"

namespace stage {
namespace {

constexpr std::int64_t kLatelyWritten = 10 * kMinute;

bool seems_in_use(const Database& database) {
  const auto is_fresh = [since = wall_clock().seconds - kLatelyWritten](const Step* step) {
    return step->source && step->source->stamp.mtime.seconds > since;
  };
  return is_fresh(database.file) || std::ranges::any_of(database.parts, is_fresh);
}

std::string_view suffix_of(const Step& part, const Database& database) {
  return std::string_view(part.path).substr(database.file->path.size());
}

void take_captured(const Run& run, Step& step, std::shared_ptr<const Captured> file) {
  if (!step.writes() && !step.is(Verdict::in_step) && !step.is(Verdict::fix_metadata)) return;
  if (!step.writes() && file->entry.stamp == step.source->stamp) return;
  step.captured = std::move(file);
  if (!step.writes()) step.rule(Ruling::replace, run.rules);
}

/// The source had finished with it by the moment that was captured.
void give_up_part(const Run& run, Step& part) {
  if (!part.source || part.is_dropped()) return;
  if (!part.destination || !sqlite::is_a_log(part.path)) {
    part.progress = Step::Progress::dropped;
    return;
  }
  part.source.reset();
  part.rule(Ruling::remove, run.rules);
}

Status send_those_that_write(Run& run, std::vector<Step*> steps) {
  std::erase_if(steps,
                [&run](Step* step) { return !step->writes() || lost_its_folder(run, *step); });
  announce_copying(run, steps);
  return send_steps(run, std::move(steps));
}

}  // namespace

Status capture_for_steps(Run& run, Database& database, bool is_sent) {
  Step& file = *database.file;
  CaptureRequest request{source_path(file), run.options.filter.reads_through_links()};
  if (is_sent) request.held = file.source->stamp;
  for (const Step* part : database.parts) {
    if (part->source) request.suffixes.insert(suffix_of(*part, database));
  }
  const auto capture = capture_database(run.ends.source, request, run.ends.cancel);
  if (ends_the_run(capture)) return capture.error();
  if (!capture) {
    run.drop_unreadable(file, capture.error());
    return {};
  }
  database.is_captured = true;
  if (const auto* captured = find_named(*capture, "")) take_captured(run, file, *captured);
  for (Step* part : database.parts) {
    const auto* captured = find_named(*capture, suffix_of(*part, database));
    captured != nullptr ? take_captured(run, *part, *captured) : give_up_part(run, *part);
  }
  return {};
}

Status send_databases(Run& run) {
  const auto goes_unread = [](const Database& database) {
    return !seems_in_use(database) || database.file->source->stamp.size > kLargestCapture;
  };
  std::vector<Step*> files;
  for (const Database& database : run.plan.databases) {
    if (goes_unread(database)) files.push_back(database.file);
  }
  STAGE_TRY(send_those_that_write(run, std::exchange(files, {})));

  for (Database& database : run.plan.databases) {
    if (!seems_in_use(database) || database.file->is_dropped()) continue;
    STAGE_TRY(capture_for_steps(run, database, goes_unread(database) || !database.file->writes()));
    if (database.file->captured) files.push_back(database.file);
  }
  STAGE_TRY(send_those_that_write(run, std::exchange(files, {})));

  for (const Database& database : run.plan.databases) {
    for (Step* part : database.parts) {
      if (database.file->is_dropped()) part->progress = Step::Progress::dropped;
      files.push_back(part);
    }
  }
  return send_those_that_write(run, std::move(files));
}

Status confirm_databases(Run& run) {
  std::vector<Step*> files;
  for (const Database& database : run.plan.databases) {
    if (!database.is_captured && !database.file->is_dropped()) files.push_back(database.file);
  }
  const auto look = [](const Step& file) { return Change::inspect(source_path(file)); };
  const auto seen = [&run](Step& file, const Result<Outcome>& now) {
    if (now && (now->entry.kind == Kind::link || now->entry.stamp == file.source->stamp)) return;
    run.drop(file, Problem::What::failed,
             {ErrorKind::changed, "it changed meanwhile, so its copy may not fit that of its log",
              "run this again"});
  };
  return files.empty() ? Status{} : apply_to(run.ends.source, files, look, seen, run.ends.cancel);
}

}  // namespace stage
