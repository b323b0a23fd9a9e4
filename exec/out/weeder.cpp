#include "exec/out/weeder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::exec {
namespace {

/// "step_1" may just as well be a folder that a script has made for its results.
bool may_be_a_placeholder(const std::string& path, const Checkpoint& checkpoint) {
  const std::string name = lowercase(name_of(path));
  return checkpoint.kind == Kind::folder && checkpoint.contents.empty() &&
         !contains(name, "checkpoint") && !contains(name, "kpt");
}

}  // namespace

Status replace_link(const std::string& path, const std::string& target) {
  ::unlink(path.c_str());
  const Status made = checked(::symlink(target.c_str(), path.c_str()));
  return made ? made : made.error().within(printable(path));
}

Weeder::Weeder(const Output& output, const Log& log, const Cancel& cancel)
    : output_(output),
      log_(log),
      cancel_(cancel),
      watch_(output.local(), output.folder(), output.request().options.fates),
      shelf_(local_text(wall_clock().seconds, "%Y%m%d-%H%M%S")) {}

std::string Weeder::at(std::string_view path) const { return join_path(output_.folder(), path); }

Result<std::shared_ptr<const Checkpoints>> Weeder::look() {
  return watch_.look(CheckpointWatch::Writers::none, cancel_);
}

Status Weeder::weed(const std::set<std::string>& perhaps_half_saved) {
  STAGE_ASSIGN(const auto found, look());
  for (const auto& [name, series] : in_series(*found)) {
    const Checkpoint* last_whole = nullptr;
    for (const std::string& path : series) {
      const Checkpoint& checkpoint = found->at(path);
      if (last_whole == nullptr && may_be_a_placeholder(path, checkpoint)) continue;
      // A save that was killed may have begun on several at once.
      const bool is_half_saved =
          perhaps_half_saved.contains(path) &&
          (last_whole == nullptr || !checkpoint.contents.is_whole_after(&last_whole->model));
      if (checkpoint.is_broken() || is_half_saved) {
        STAGE_TRY(take_out({path, checkpoint.kind},
                           is_half_saved ? "was not saved to its end" : checkpoint.flaw()));
      } else {
        last_whole = &checkpoint;
      }
    }
  }
  return {};
}

Status Weeder::refuse_if_in_use(const std::string& path) {
  STAGE_ASSIGN(const std::set<std::string> open, output_.local().open_for_writing(cancel_));
  const auto is_part_of_it = [full = at(path)](const std::string& file) {
    return is_within(file, full);
  };
  if (std::ranges::none_of(open, is_part_of_it)) return {};
  return Error{ErrorKind::guard, "another program is writing " + printable(at(path)),
               "give each job a --dir of its own"};
}

Status Weeder::take_out(const backup::Item& checkpoint, const std::string& why) {
  const std::string& path = checkpoint.path;
  const bool is_first_time = taken_out_.emplace(path, backup::series_of(checkpoint)).second;
  std::error_code failure;
  if (!output_.is_shared() || !from_the_backup_.insert(path).second ||
      !std::filesystem::exists(at(path), failure)) {
    remove_tree(at(path));
    if (is_first_time) log_.warning(fmt::format("left out {}, which {}", printable(path), why));
    return {};
  }
  STAGE_TRY(refuse_if_in_use(path));
  // Its new ending keeps it from a trainer that looks in every folder.
  const std::string aside = fmt::format("{}/{}/{}.cut", at(kAsideFolder), shelf_, path);
  std::filesystem::create_directories(parent_of(aside), failure);
  std::filesystem::rename(at(path), aside, failure);
  if (failure)
    return error_from_errno(failure.value())
        .within("cannot move " + printable(at(path)) + " aside");
  log_.warning(fmt::format("{} {}, and was moved to {}", printable(path), why, printable(aside)));
  return {};
}

Result<std::set<std::string>> Weeder::emptied_series() {
  STAGE_ASSIGN(const auto found, look());
  std::set<std::string> emptied;
  for (const auto& [path, series] : taken_out_) emptied.insert(series);
  for (const auto& [path, checkpoint] : *found) emptied.erase(checkpoint.series);
  return emptied;
}

Status Weeder::mend_links() {
  namespace fs = std::filesystem;
  STAGE_ASSIGN(const auto found, look());
  const auto all_series = in_series(*found);
  for (const auto& [path, series] : taken_out_) {
    const std::vector<std::string>* others = find_named(all_series, series);
    std::error_code failure;
    for (fs::directory_iterator next(at(parent_of(path)), failure);
         !found->contains(path) && next != fs::directory_iterator(); next.increment(failure)) {
      if (!next->is_symlink(failure) ||
          tidy_path((next->path().parent_path() / fs::read_symlink(*next, failure)).native()) !=
              at(path))
        continue;
      if (others == nullptr) ::unlink(next->path().c_str());
      if (others != nullptr)
        STAGE_TRY(replace_link(next->path(), std::string(name_of(others->back()))));
    }
  }
  return {};
}

Result<std::string> Weeder::newest_checkpoint() {
  STAGE_ASSIGN(const auto found, look());
  const auto newest = std::ranges::max_element(
      *found, {}, [](const auto& checkpoint) { return checkpoint.second.recency; });
  return newest == found->end() ? "" : newest->first;
}

}  // namespace stage::exec
