#include "cli/gdrive/transfer.hpp"

#include <fmt/ranges.h>

#include <filesystem>

#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/apply/parents.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"

namespace stage::cli::gdrive {

Transfer::Transfer(Client& client, const Line& line, const char* attempt)
    : client_(client), attempt_(attempt) {
  if (!line.has("--no-progress")) progress_.emplace(client.context.console);
  options.filter.read_ignore_files = false;
  options.rules.mends_modes = options.rules.mends_times = options.rules.finds_duplicates = false;
  options.rules.keep_every_step = true;
}

void Transfer::announce(std::string text, const Step* step) {
  const std::lock_guard lock(mutex_);
  if (step == nullptr && lines_.empty()) return client_.print(text + '\n');
  lines_.emplace_back(std::move(text),
                      step == nullptr ? std::nullopt : std::optional(shown_path(*step)));
}

void Transfer::settle(const std::string& path) {
  const std::lock_guard lock(mutex_);
  settled_.insert(path);
  for (; !lines_.empty() && (!lines_[0].second || settled_.contains(*lines_[0].second));
       lines_.pop_front())
    client_.print(lines_[0].first + '\n');
}

void Transfer::on_phase(Phase phase, std::uint64_t files, std::uint64_t bytes) {
  if (progress_) progress_->begin(phase, files, bytes);
}

void Transfer::on_examined(std::uint64_t count) {
  if (progress_) progress_->add_files(count);
}

void Transfer::on_bytes(std::uint64_t count) {
  if (progress_) progress_->add_bytes(count);
}

void Transfer::on_effect(const Effect& effect) {
  if (!effect.is_folder) on_examined(1);
  settle(effect.path);
}

void Transfer::on_problem(const Problem& problem) {
  settle(problem.path);
  // The engine's advice names flags that gdrive lacks.
  Error cause = problem.cause;
  if (cause.reason == Reason::conflict) cause.hint = "remove or rename one of them";
  if (cause.reason == Reason::broken_link) cause.hint = "remove it";
  const std::string text = printable(problem.path) + ": " + cause.sentence();
  // Of several items of one name on Drive, gdrive too would have fetched one.
  if (problem.what == Problem::What::skipped || problem.what == Problem::What::vanished ||
      problem.namesakes)
    return on_note(text);
  const std::lock_guard lock(mutex_);
  if (!problem.follows) failures_.push_back(fmt::format("Failed to {}: {}", attempt_, text));
}

Status Transfer::run(Transport& source, Transport& destination, std::vector<Mapping> mappings,
                     const State& state) {
  const Status status = synchronize({source, destination, std::move(mappings), options, state},
                                    *this, client_.cancel);
  progress_.reset();
  for (const auto& [text, path] : lines_) {
    if (status || (path && settled_.contains(*path))) client_.print(text + '\n');
  }
  if (!status) {
    for (const std::string& text : failures_) client_.print(text + '\n');
    return refused_ ? status : failed_to(attempt_, status.error());
  }
  return failures_.empty() ? Status{} : failure(fmt::to_string(fmt::join(failures_, "\n")));
}

Status Transfer::run_alone(Transport& source, Transport& destination,
                           std::vector<Mapping> mappings) {
  const std::string ends =
      mappings[0].source.path + '\n' + mappings[0].destination.path + '\n' + subject;
  const std::string folder = join_path(state_folder(), "gdrive/" + Digest::of(ends).hex());
  Status status = run(source, destination, std::move(mappings), {client_.context.local, folder});
  std::error_code kept;
  if (status || refused_) std::filesystem::remove_all(folder, kept);
  return status;
}

Status Transfer::refuse(std::string message) {
  refused_ = true;
  return failure(std::move(message));
}

void leave_out(Step& step) { step.progress = Step::Progress::dropped; }

bool is_unseen(const Step& step) {
  const Kind kind = step.source ? step.source->kind : step.destination->kind;
  return kind == Kind::link || kind == Kind::special ||
         (step.parent != nullptr && step.parent->is_dropped());
}

std::vector<Step*> in_walk_order(Plan& plan) {
  std::vector<Step*> steps = plan.select([](const Step& step) { return !step.is_dropped(); });
  const auto rank = [](char c) { return c == '/' ? 0 : static_cast<unsigned char>(c); };
  std::stable_sort(steps.begin(), steps.end(), [&](const Step* a, const Step* b) {
    if (a->pair != b->pair) return a->pair->source_root < b->pair->source_root;
    return std::lexicographical_compare(a->path.begin(), a->path.end(), b->path.begin(),
                                        b->path.end(),
                                        [&](char x, char y) { return rank(x) < rank(y); });
  });
  return steps;
}

Result<Resolved> local_place(const std::string& path, bool must_exist, Client& client) {
  STAGE_ASSIGN(auto found,
               client.context.local.resolve({Place{"", "", path}.transport_path()}, client.cancel));
  if (found[0] && (found[0]->entry || !must_exist)) return std::move(found[0]);
  return failure(
      fmt::format("Failed stat file: stat {}: {}", printable(path),
                  found[0] ? error_from_errno(ENOENT).message : found[0].error().message));
}

std::string base_name(const std::string& typed, const Resolved& source) {
  const std::string name = Place{"", "", typed}.name();
  return name.empty() ? std::string(name_of(source.path)) : name;
}

Result<Resolved> pinned_place(const std::string& name, Client& client) {
  STAGE_ASSIGN(const drive::Node root, client.folders().find("/", client.cancel));
  const auto node = client.folders().find('/' + name, client.cancel);
  return Resolved{'/' + name, node ? std::optional(node->entry) : std::nullopt, "/", root.entry};
}

Status save_stream(const std::string& path, bool replace,
                   const std::function<Result<std::string>()>& next, Client& client) {
  STAGE_ASSIGN(const Resolved place, local_place(path, false, client));
  if (place.entry && !replace)
    return failure(
        fmt::format("File '{}' already exists, use --force to overwrite", printable(path)));
  STAGE_TRY(attempting("save file", make_parents(client.context.local, place, client.cancel)));
  const WriteTarget target{
      .path = place.path,
      .temporary = temporary_beside(place.path, writer_id("gdrive")),
      .mtime = wall_clock(),
      .replaces = place.entry ? std::optional(Checks::named_by_user(place.path, *place.entry))
                              : std::nullopt};
  STAGE_TRY(
      attempting("save file", write_stream(client.context.local, target, next, client.cancel)));
  return {};
}

}  // namespace stage::cli::gdrive
