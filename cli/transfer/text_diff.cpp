#include "cli/transfer/text_diff.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/process.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage::cli {
namespace {

constexpr std::uint64_t kLargestText = 8 * kMiB;

/// Keeps the tabs of a line.
std::string printable_line(std::string_view line) {
  std::string shown;
  for (const std::string_view part : split(line, '\t'))
    (shown += part.empty() ? "" : printable(part)) += '\t';
  shown.pop_back();
  return shown;
}

Result<Finished> run_diff(const std::string& before, const std::string& after,
                          const Landing& landing) {
  std::error_code unknown;
  std::string path = std::filesystem::temp_directory_path(unknown) / "stage-diff-XXXXXX";
  const Fd file(::mkstemp(path.data()));
  STAGE_TRY(checked(file.get()));
  const Status written = write_all(file.get(), before);
  auto finished = written ? run_program({{"diff", "-u", "-L", landing.destination.shown(), "-L",
                                          landing.source.shown(), path, "-"}},
                                        after)
                          : written.error();
  ::unlink(path.c_str());
  return finished;
}

}  // namespace

Result<std::vector<std::string>> changed_lines(const Transfer& transfer, const Cancel& cancel) {
  std::vector<std::string> lines;
  const Mapping* only = transfer.only_mapping();
  const auto is_file = [](const Resolved& side) {
    return side.entry && side.entry->kind == Kind::file;
  };
  if (only == nullptr || !is_file(only->source) || !is_file(only->destination)) return lines;
  if (std::max(only->source.entry->stamp.size, only->destination.entry->stamp.size) > kLargestText)
    return {{"Files of over " + format_bytes(kLargestText) + " are not shown."}};
  const MappingGroup& group = transfer.found().groups[0];
  STAGE_ASSIGN(const std::string before,
               read_whole(*group.destination, only->destination.path, kLargestText, cancel));
  STAGE_ASSIGN(const std::string after,
               read_whole(*group.source, only->source.path, kLargestText, cancel));
  const auto finished = run_diff(before, after, group.landings[0]);
  if (!finished) return finished.error().within("cannot run diff");
  if (finished->exit_code > 1)
    return Error{ErrorKind::failed, printable(trimmed(finished->errors))};
  for (const std::string_view line : split(finished->output, '\n')) {
    if (!line.empty()) lines.push_back(printable_line(line));
  }
  return lines;
}

}  // namespace stage::cli
