// The tools that sites have written for themselves.
#include "cluster/site_reports.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

#include "base/text.hpp"

namespace stage::cluster {
namespace {

std::string pair_pattern() { return kAmount + " ?/ ?" + kAmount; }

/// Between bars if there are any inside the line, and otherwise between spaces.
std::vector<std::string> cells_of(std::string_view line) {
  if (line.starts_with('|')) line.remove_prefix(1);
  if (line.ends_with('|')) line.remove_suffix(1);
  std::vector<std::string> cells;
  if (contains(line, "|")) {
    for (const std::string_view cell : split(line, '|')) cells.emplace_back(trimmed(cell));
    return cells;
  }
  for (const std::string& word : words_of(line)) {
    const bool continues = !cells.empty() && !groups_of(word, R"([kmgtp]i?b|\(\w+\)|%)").empty();
    const bool second_word = !cells.empty() && cells.back() == "file";
    (continues || second_word ? cells.back() += ' ' : cells.emplace_back()) += word;
  }
  return cells;
}

std::string role_under(const std::string& cell, const std::string& before) {
  const auto is = [&cell](const char* pattern) { return !groups_of(cell, pattern).empty(); };
  if (is("file ?system|disk|type")) return "filesystem";
  if (is("location")) return "name";
  if (is(R"((space[_ ]used|size|usage)( \(\w+\))?)")) return "bytes";
  if (is("inodes?[_ ]used|files|file usage")) return "files";
  return is(R"((space[_ ]|inodes?[_ ])?(quota|limit)( \(\w+\))?)") ? before + " limit" : "";
}

/// Snellius gives use only as a share of the quota.
Use use_by_share(const std::string& printed, Units units) {
  static const std::regex kDecimalComma(R"((\d),(\d))");
  const std::string fields = std::regex_replace(printed, kDecimalComma, "$1.$2");
  std::map<std::string_view, std::string> values;
  for (const std::string_view field : split(fields, ','))
    values[trimmed(split(field, '=')[0])] = split(field, '=').back();
  const auto number = [](const std::string& text) {
    return groups_of(text, R"([\d.]+)").empty() ? "" : text;
  };
  Use use = use_of("", number(values["quota"]), units, number(values["limit"]));
  if (const auto share = groups_of(values["usage"], R"((\d{1,6}(?:\.\d+)?)%)");
      use.limit && !share.empty())
    use.used = std::llround(static_cast<double>(*use.limit) *
                            std::strtod(share[1].c_str(), nullptr) / 100);
  return use;
}

}  // namespace

RowReader read_diskusage_report(const std::string& heading) {
  if (!heading.starts_with("description") || !contains(heading, "space") ||
      !contains(heading, "files"))
    return {};
  const std::size_t space_at = heading.find("space") < heading.find("files") ? 3 : 5;
  return [space_at](const std::string& line, Reading& reading) {
    const std::string owner = R"(([^()]+?)(?: \(([^()]*)\))?)";
    const auto cells = groups_of(line, owner + ' ' + pair_pattern() + ' ' + pair_pattern());
    if (cells.empty()) {
      const auto failed = groups_of(line, owner + " (?:unable to|error) retriev.*");
      if (!failed.empty()) reading.report.rows.push_back({failed[1]});
      return !failed.empty();
    }
    const auto words = words_of(cells[2]);
    const std::string scope = words.size() == 2 ? scope_named(words[0]) : "";
    // The oldest generation spaces its units, and means powers of 1024 by them.
    const Units units{contains(cells[space_at + 1], " ") ? 1024.0 : 1000.0};
    reading.report.rows.push_back({cells[1], scope, scope.empty() ? cells[2] : words[1],
                                   use_of(cells[space_at], cells[space_at + 1], units),
                                   use_of(cells[8 - space_at], cells[9 - space_at], kCount)});
    return true;
  };
}

RowReader read_checkquota(const std::string& heading) {
  if (!contains(heading, "filesystem mount used limit maxlim")) return {};
  return [of_files = heading.starts_with("files: ")](const std::string& line, Reading& reading) {
    const auto cells = groups_of(
        line, R"((?:.* )?(/\S*) )" + kAmount + ' ' + kAmount + ' ' + kAmount + "(?: .*)?");
    if (cells.empty()) return false;
    auto& rows = reading.report.rows;
    auto row = std::find_if(rows.begin(), rows.end(), [&](const QuotaRow& other) {
      return other.filesystem == cells[1] && other.name == reading.name;
    });
    if (row == rows.end()) row = rows.insert(rows.end(), {cells[1], reading.scope, reading.name});
    (of_files ? row->files : row->bytes) =
        use_of(cells[2], cells[3], of_files ? kCount : Units{}, cells[4]);
    return true;
  };
}

RowReader read_paired_columns(const std::string& heading) {
  // NYU gives both limits and then both uses; Sherlock gives space and then files.
  const bool limits_first = !groups_of(heading, "filesystem .*allocation current usage").empty();
  if (!limits_first &&
      groups_of(heading, R"(.*filesystem ?\| ?volume ?/ ?limit ?\| ?inodes ?/ ?limit.*)").empty())
    return {};
  const std::string share = R"( ?\([^)]*\))";
  const std::string pattern = limits_first
                                  ? R"((\S+) .*?[a-z] )" + pair_pattern() + ' ' + kAmount + share +
                                        " ?/ ?" + kAmount + share
                                  : R"((?:\| ?)?(\S+) ?\| ?)" + pair_pattern() +
                                        R"( ?\[.*\] ?\| ?)" + pair_pattern() + share + R"( ?\|?)";
  return [=](const std::string& line, Reading& reading) {
    const auto cells = groups_of(line, pattern);
    // A count of files that is in bytes shows that the columns are not as we take them.
    if (cells.empty() || lowercase(cells[limits_first ? 3 : 5]).ends_with('b')) return false;
    reading.report.rows.push_back(
        limits_first ? QuotaRow{cells[1], "", "", use_of(cells[4], cells[2], {}),
                                use_of(cells[5], cells[3], kCount)}
                     : QuotaRow{cells[1], "", "", use_of(cells[2], cells[3], {1000}),
                                use_of(cells[4], cells[5], kCount)});
    return true;
  };
}

RowReader read_named_columns(const std::string& heading) {
  std::vector<std::string> roles;
  Units units;
  for (const std::string& cell : cells_of(heading)) {
    roles.push_back(role_under(cell, roles.empty() ? "" : roles.back()));
    if (const auto unit = groups_of(cell, R"(.* \(([kmgtp]i?b)\))"); !unit.empty())
      units.bare = static_cast<double>(amount('1' + unit[1], {}).value_or(1));
  }
  for (const char* needed : {"filesystem", "bytes", "bytes limit"}) {
    if (std::count(roles.begin(), roles.end(), needed) != 1) return {};
  }
  return [=](const std::string& line, Reading& reading) {
    const auto printed = cells_of(line);
    if (printed.size() != roles.size()) return false;
    std::map<std::string, std::string> cells;
    for (std::size_t i = 0; i < roles.size(); ++i) {
      const bool is_number =
          roles[i].starts_with("bytes") || roles[i] == "files" || roles[i] == "files limit";
      const auto number = groups_of(printed[i], kAmount);
      if (is_number && number.empty()) return false;
      cells[roles[i]] = is_number ? number[1] : printed[i];
    }
    reading.report.rows.push_back({cells["filesystem"], reading.scope,
                                   cells.contains("name") ? cells["name"] : reading.name,
                                   use_of(cells["bytes"], cells["bytes limit"], units),
                                   use_of(cells["files"], cells["files limit"], kCount)});
    return true;
  };
}

bool read_sentence(const std::string& line, Reading& reading) {
  auto& rows = reading.report.rows;
  if (const auto cells =
          groups_of(line, R"(([^@| ]+)@([^|]+)\|([kmgtp]i?b):([^|]*)\|inodes:([^|]*))");
      !cells.empty()) {
    const Units units{1024, static_cast<double>(amount('1' + cells[3], {}).value_or(1))};
    rows.push_back({cells[2], "user", cells[1], use_by_share(cells[4], units),
                    use_by_share(cells[5], kCount)});
    return true;
  }
  if (const auto cells = groups_of(line, R"(file system (\S+))"); !cells.empty()) {
    rows.push_back({cells[1]});
    return true;
  }
  const std::string part = kAmount + " of " + kAmount;
  if (rows.empty() || rows.back().bytes.used || groups_of(line, R"(using \d.*)").empty())
    return false;
  if (const auto cells = groups_of(line, "using " + part + "(?:, " + part + " files)?");
      cells.empty()) {
    reading.report.unread.push_back(line);
  } else {
    rows.back().bytes = use_of(cells[1], cells[2], {});
    rows.back().files = use_of(cells[3], cells[4], kCount);
  }
  return true;
}

}  // namespace stage::cluster
