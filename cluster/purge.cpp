#include "cluster/purge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::cluster {
namespace {

/// A file system is often mounted as /lustre04/scratch, and known as /scratch.
std::string_view without_mount(std::string_view path) {
  const std::size_t second = path.find('/', 1);
  return path.starts_with("/lustre") && second != std::string_view::npos ? path.substr(second)
                                                                         : path;
}

/// A line is a bare path, CSV that starts with a quoted one, or columns that end with one.
std::string path_in(std::string_view line) {
  if (!line.starts_with('"'))
    return std::string(line.substr(std::min(line.size(), line.find('/'))));
  std::string path;
  for (std::size_t i = 1; i < line.size(); ++i) {
    if (line[i] == '"' && !line.substr(++i).starts_with('"')) break;
    path += line[i];
  }
  return path;
}

}  // namespace

Result<std::int64_t> parse_period(std::string_view text) {
  STAGE_TRY(refuse_minutes_or_months(text));
  const auto seconds = parse_duration(text);
  if (seconds && *seconds % kHour == 0 && *seconds < 500'000 * kDay) return *seconds;
  return Error{ErrorKind::usage, fmt::format("'{}' is not a period", printable(text)),
               "write 12h, 14d or 8w"};
}

Status PurgeRule::add_time(std::string_view name) {
  const std::string lower = lowercase(trimmed(name));
  for (const auto& [known, chosen] :
       {std::pair{"atime", &atime}, {"mtime", &mtime}, {"ctime", &ctime}, {"written", &written}}) {
    if (lower != known) continue;
    *chosen = true;
    return {};
  }
  return Error{ErrorKind::usage, fmt::format("'{}' is not one of a file's times", printable(name)),
               "choose from atime, mtime and ctime"};
}

std::int64_t PurgeRule::next_purge(std::int64_t from) const {
  if (day_of_month == 0) return from;
  std::tm parts = local_parts(from);
  if (parts.tm_mday > day_of_month) ++parts.tm_mon;
  parts.tm_mday = day_of_month;
  parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
  parts.tm_isdst = -1;
  return std::max<std::int64_t>(from, std::mktime(&parts));
}

std::int64_t PurgeRule::due(const Entry& file, std::int64_t now) const {
  const std::int64_t modified = file.stamp.mtime.seconds;
  // Far enough from the ends that a period can be added, and a date printed.
  const std::int64_t latest = now + 36'500 * kDay;
  std::int64_t newest = 0;
  if (atime) newest = std::max(newest, file.atime);
  if (mtime) newest = std::max(newest, modified);
  if (ctime && file.ctime != 0) newest = std::max(newest, file.ctime);
  // A hidden write time, or a ctime that is not shown, is no earlier than the mtime, unless that
  // was set to the future.
  if ((written || (ctime && file.ctime == 0)) && modified <= now)
    newest = std::max(newest, modified);
  return next_purge(std::max(now, std::min(newest, latest) + after));
}

std::string PurgeRule::described() const {
  std::vector<std::string> times;
  for (const auto& [name, chosen] :
       {std::pair{"atime", atime}, {"mtime", mtime}, {"ctime", ctime}, {"last write", written}}) {
    if (chosen) times.emplace_back(name);
  }
  return fmt::format(
      "files go {}when their {} {} {} old",
      day_of_month == 0 ? "" : fmt::format("on day {} of the month, ", day_of_month),
      fmt::join(times, " and "), times.size() == 1 ? "is" : "are all",
      after % kDay == 0 ? counted(after / kDay, "day") : counted(after / 3600, "hour"));
}

std::set<std::string, std::less<>> listed_below(std::string_view list,
                                                const std::set<std::string>& roots) {
  std::set<std::string, std::less<>> paths;
  for (const std::string_view line : saved_lines(list)) {
    const std::string listed = path_in(trimmed(line));
    const std::string_view path = without_mount(listed);
    for (const std::string& root : roots) {
      const std::string_view folder = without_mount(root);
      if (path.size() <= folder.size() || !is_within(path, folder)) continue;
      const std::string below = path_below(folder, path);
      paths.insert(below);
      if (line.starts_with('"')) continue;
      // Without quotes, a space may be the name's, or start more columns.
      for (std::size_t end = below.find_first_of(" \t,", 1); end != std::string::npos;
           end = below.find_first_of(" \t,", end + 1))
        paths.insert(below.substr(0, end));
    }
  }
  return paths;
}

}  // namespace stage::cluster
