// The file systems' own tools: quota, lfs quota, mmlsquota and beegfs-ctl.
#include "cluster/standard_reports.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace stage::cluster {
namespace {

/// Left blank by some tools, and never a bare number.
constexpr const char* kGrace =
    R"((?: (?:-|none|expired|(?:\d+[wdhms])+|\d+ ?(?:days?|hours?|minutes?|seconds?)|\d+:\d+))?)";

/// What a bare number counts under this heading for space used.
std::optional<double> unit_under(const std::string& word, bool decimal) {
  if (word == "blocks" || word == "kbytes" || word == "used" || word == "space") return 1024;
  const auto unit = groups_of(word, "([kmgtp]i?)b(?:ytes)?");
  if (unit.empty()) return std::nullopt;
  return static_cast<double>(amount('1' + unit[1], {decimal ? 1000.0 : 1024.0}).value_or(1));
}

void take_owner(const std::string& word, QuotaRow& row) {
  const auto parts = split(word, ':');
  if (scope_named(parts[0]).empty()) return;
  row.scope = scope_named(parts[0]);
  row.name = parts.size() > 1 ? parts[1] : "";
}

}  // namespace

RowReader read_limits_table(const std::string& heading) {
  if (groups_of(heading, R"(filesystem\S* .*quota limit .*files quota limit.*)").empty()) return {};
  // The pattern for a row is built from the headings, with a group for each of `roles`.
  std::string pattern = R"((\S+))";
  std::vector<std::string> roles{"", "filesystem"};
  Units units;
  std::string side;
  const bool has_owners = contains(heading, " user/");
  const auto words = words_of(heading);
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    const auto unit = side.empty() ? unit_under(*word, has_owners) : std::nullopt;
    if (unit) units.bare = *unit;
    if (unit || *word == "files") side = unit ? "bytes" : "files";
    if (unit || *word == "files" || *word == "quota" || *word == "limit" || *word == "in_doubt") {
      roles.push_back(unit || *word == "files" ? side : side + ' ' + *word);
      // A dash is a grace period here; taken for an amount, it would shift the columns.
      pattern += " (?!-(?!>))" + kAmount;
    } else if (*word == "grace" || *word == "|") {
      pattern += *word == "|" ? R"( \|)" : kGrace;
    } else if (*word == "remarks") {
      pattern += "(?: .*)?";
    } else {
      roles.push_back(word->starts_with("user/") ? "type" : *word);
      pattern += R"( (\S+))";
    }
  }
  if (std::find(roles.begin(), roles.end(), "bytes") == roles.end()) return {};

  return [=](std::string line, Reading& reading) {
    // Lustre's lines for each target, and its totals.
    if (contains(line, "_UUID") || line.starts_with("Total allocated")) return true;
    if (const auto around = groups_of(line, "(.*) -+ no .*quotas -+ (.*)"); !around.empty())
      line = around[1] + " n/a n/a n/a - " + around[2];
    std::map<std::string, std::string> cells;
    const auto groups = groups_of(line, pattern);
    for (std::size_t i = 1; i < groups.size(); ++i) cells[roles[i]] = groups[i];
    if (const auto free = groups_of(line, R"((\S+)(?: \S+)?? (\S+) no limits.*)"); !free.empty())
      cells = {{"filesystem", free[1]}, {"type", free[2]}};
    if (cells.empty() || !groups_of(cells["filesystem"], kAmount).empty()) return false;
    QuotaRow row{cells["filesystem"], reading.scope, reading.name,
                 use_of(cells["bytes"], cells["bytes quota"], units, cells["bytes limit"]),
                 use_of(cells["files"], cells["files quota"], kCount, cells["files limit"])};
    if (scope_named(split(cells["type"], ':')[0]) != row.scope || has_owners)
      take_owner(cells["type"], row);
    reading.report.rows.push_back(std::move(row));
    return true;
  };
}

RowReader read_colon_table(const std::string& heading) {
  if (!contains(heading, ":header:") || !contains(heading, ":blockusage:")) return {};
  return [heading](const std::string& line, Reading& reading) {
    const auto names = split(heading, ':');
    const auto fields = split(line, ':');
    std::map<std::string_view, std::string> cells;
    for (std::size_t i = 0; i < std::min(names.size(), fields.size()); ++i)
      cells[names[i]] = fields[i];
    for (const char* name :
         {"blockusage", "blockquota", "blocklimit", "filesusage", "filesquota", "fileslimit"}) {
      if (!groups_of(cells[name], kAmount).empty()) continue;
      if (fields.size() > 3) reading.report.unread.push_back(line);
      return true;
    }
    reading.report.rows.push_back(
        {cells["filesystemname"], scope_named(cells["quotatype"]), cells["name"],
         use_of(cells["blockusage"], cells["blockquota"], {1024, 1024}, cells["blocklimit"]),
         use_of(cells["filesusage"], cells["filesquota"], kCount, cells["fileslimit"])});
    return true;
  };
}

RowReader read_beegfs(const std::string& heading) {
  if (groups_of(heading, R"(name ?\| ?id ?\|\| ?used ?\| ?hard ?\|\| ?used ?\| ?hard)").empty())
    return {};
  return [](const std::string& line, Reading& reading) {
    const std::string pair =
        R"( ?\|\| ?)" + kAmount + R"((?: byte)? ?\| ?)" + kAmount + "(?: byte)?";
    const auto cells = groups_of(line, R"(([^ |]+) ?\| ?\d+)" + pair + pair);
    if (cells.empty()) return false;
    reading.report.rows.push_back({reading.caption, "", cells[1], use_of(cells[2], cells[3], {}),
                                   use_of(cells[4], cells[5], kCount)});
    return true;
  };
}

}  // namespace stage::cluster
