#include "serve/installation.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/folder_items.hpp"
#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"
#include "sync/scan/tree_listing.hpp"
#include "transports/sftp/helper/messages.hpp"

namespace stage::serve {
namespace {

using sftp::helper::kFolder;
using sftp::helper::kProgram;

constexpr std::string_view kLibraries = "lib/stage";
constexpr std::string_view kFreshSuffix = ".new";
/// What the host prints before this comes from its start-up files.
constexpr std::string_view kStartOfAnswer = "stage-answer:";

/// Empty if the host ran nothing.
Result<std::optional<std::string>> answer_to(Transport& host, const std::string& script,
                                             Millis patience, const Cancel& cancel) {
  if (host.shell() == nullptr) return std::optional<std::string>();
  STAGE_ASSIGN(const std::string output,
               host.shell()->run(fmt::format("printf %s: stage-answer; {}", script), false,
                                 patience, cancel));
  const std::size_t at = output.find(kStartOfAnswer);
  if (at == std::string::npos) return std::optional<std::string>();
  return std::optional<std::string>(trimmed(output.substr(at + kStartOfAnswer.size())));
}

std::string advice_of_tarball(const std::string& system) {
  const std::string_view version = sftp::helper::version();
  return fmt::format("give --from the release's tarball for that machine, stage-{}-{}.tar.gz",
                     version.substr(0, version.rfind('-')),
                     printable(lowercase(replaced(system.substr(0, 40), ' ', "-"))));
}

}  // namespace

Result<Installation> Installation::on(Transport& host, Millis patience, const Cancel& cancel) {
  STAGE_ASSIGN(const auto starts, host.resolve({"."}, cancel));
  STAGE_TRY(starts[0]);
  const std::string& start = starts[0]->path;
  STAGE_ASSIGN(const auto answer, answer_to(host, "pwd -P; cd && pwd -P", patience, cancel));
  const auto folders = answer ? split(*answer, '\n') : std::vector<std::string_view>();
  if (folders.size() < 2) return Installation(host, start, true, patience, cancel);
  return Installation(host, std::string(folders[1]), folders[0] == start && folders[1] == start,
                      patience, cancel);
}

Installation::Installation(Transport& host, const std::string& home, bool starts_at_home,
                           Millis patience, const Cancel& cancel)
    : host_(host),
      home_(home),
      folder_(join_path(home, kFolder)),
      fresh_(folder_ + std::string(kFreshSuffix)),
      starts_at_home_(starts_at_home),
      patience_(patience),
      cancel_(cancel) {}

Result<std::vector<InstalledFile>> Installation::install(const std::string& program,
                                                         bool is_our_own) {
  if (host_.shell() == nullptr)
    return usage_error("the configuration has shell = false for that host",
                       "remove that line to install stage there");
  if (!starts_at_home_)
    return Error{ErrorKind::failed,
                 "a login there does not start in the home folder, so nothing was installed",
                 "if ~/.bashrc has a cd, put [[ $- == *i* ]] || return before it"};
  STAGE_ASSIGN(const auto system, answer_to(host_, "uname -sm", patience_, cancel_));
  if (!system)
    return Error{ErrorKind::failed, "no commands may be run there, so nothing was installed",
                 "stage works over SFTP alone"};
  if (is_our_own && *system != system_name())
    return Error{
        ErrorKind::failed,
        fmt::format("this stage is built for {} and the host is {}, so nothing was installed",
                    system_name(), printable(system->substr(0, 40))),
        advice_of_tarball(*system)};
  STAGE_TRY(remove_tree(fresh_));
  auto files = upload(program);
  if (const Status runs = files ? check_that_it_runs(*system) : files.error(); !runs) {
    (void)remove_tree(fresh_);
    remove_empty_parents();
    return runs.error();
  }
  STAGE_TRY(remove_tree(folder_));
  STAGE_TRY(apply_one(host_, Change::rename(fresh_, folder_), cancel_));
  return files;
}

Result<std::vector<InstalledFile>> Installation::upload(const std::string& program) {
  std::map<std::string, std::string> sources{{std::string(kProgram), program}};
  const std::string libraries = join_path(parent_of(parent_of(program)), kLibraries);
  for (const auto& library : items_in(libraries))
    sources.emplace(join_path(kLibraries, library.filename().string()), library);
  std::set<std::string> folders;
  for (const auto& [name, source] : sources) {
    const std::string path = join_path(fresh_, name);
    for (auto above = parent_of(path); !is_within(home_, above); above = parent_of(above))
      folders.emplace(above);
  }
  for (const std::string& folder : folders) {
    Change make = Change::make_folder(folder);
    make.mode = 0700;
    // ~/.local is often a link to a larger disk, and a real failure shows in the write.
    if (const auto made = apply_one(host_, make, cancel_); ends_the_run(made)) return made.error();
  }
  std::vector<InstalledFile> files;
  for (const auto& [name, source] : sources) {
    const std::string path = join_path(fresh_, name);
    const auto content = read_file(source, kGiB);
    if (!content) return content.error().within("cannot read " + printable(source));
    host_.expect_work(1, content->size());
    const auto written = write_whole(host_,
                                     {.path = path,
                                      .temporary = temporary_beside(path, writer_id("install")),
                                      .mode = 0700,
                                      .mtime = wall_clock(),
                                      .durable = true},
                                     *content, cancel_);
    if (!written) return written.error().within("cannot write " + printable(path));
    files.push_back({name, content->size()});
  }
  return files;
}

Status Installation::check_that_it_runs(const std::string& system) {
  // The bytes are SFTP's INIT.
  STAGE_ASSIGN(const auto output,
               answer_to(host_,
                         fmt::format(R"(printf '\0\0\0\5\1\0\0\0\3' | ~/{}{}/{} serve 2>&1)",
                                     kFolder, kFreshSuffix, kProgram),
                         patience_, cancel_));
  const std::string said = output.value_or("");
  std::string greeting;
  sftp::append(greeting, sftp::helper::kGreeting);
  const bool greets = contains(said, greeting);
  sftp::append(greeting, sftp::helper::version());
  if (contains(said, greeting)) return {};
  return Error{
      ErrorKind::failed,
      (greets ? "that build is of another version"
              : "that build cannot run there" +
                    (said.empty() ? ""
                                  : " (" +
                                        printable(said.substr(
                                            0, std::min<std::size_t>(said.find('\n'), 300))) +
                                        ")")) +
          ", so nothing was installed",
      advice_of_tarball(system)};
}

Result<bool> Installation::remove() {
  STAGE_ASSIGN(const bool was_begun, remove_tree(fresh_));
  STAGE_ASSIGN(const bool was_there, remove_tree(folder_));
  if (was_begun || was_there) remove_empty_parents();
  return was_begun || was_there;
}

void Installation::remove_empty_parents() {
  for (std::string_view path = parent_of(kFolder); !path.empty(); path = parent_of(path))
    (void)apply_one(host_, Change::remove_folder(join_path(home_, path)), cancel_);
}

Result<bool> Installation::remove_tree(const std::string& root) {
  const auto top = apply_one(host_, Change::inspect(root), cancel_);
  if (top.is(ErrorKind::not_found)) return false;
  STAGE_TRY(top);
  // In this order, a folder comes after all that it holds.
  std::map<std::string, Entry, std::greater<>> entries{{root, top->entry}};
  Observer silent;
  const TreeListing listing{
      .on_start = [] {},
      .on_entry = [&](const Entry& entry) { entries.emplace(join_path(root, entry.name), entry); }};
  if (top->entry.kind == Kind::folder) STAGE_TRY(list_tree(host_, root, listing, silent, cancel_));
  for (const auto& [path, entry] : entries) {
    const auto removed =
        apply_one(host_,
                  entry.kind == Kind::folder ? Change::remove_folder(path)
                                             : Change::remove(Checks::named_by_user(path)),
                  cancel_);
    if (!removed) return removed.error().within("cannot remove " + printable(path));
  }
  return true;
}

}  // namespace stage::serve
