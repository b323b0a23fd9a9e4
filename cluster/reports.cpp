#include "cluster/reports.hpp"

#include <algorithm>
#include <regex>
#include <utility>

#include "base/text.hpp"
#include "cluster/report_reader.hpp"
#include "cluster/site_reports.hpp"
#include "cluster/standard_reports.hpp"

namespace stage::cluster {
namespace {

/// No report is wider, and matching recurses once for each character.
constexpr std::size_t kWidest = 600;

/// Without colours, and with one space between words.
std::string plain_line(std::string_view line) {
  std::string plain;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line.substr(i).starts_with("\033[") || line.substr(i).starts_with("\033(")) {
      for (i += 2; i < line.size() && std::isalpha(static_cast<unsigned char>(line[i])) == 0;) ++i;
    } else if (line.substr(i).starts_with("\u00a0") || line[i] == ' ' || line[i] == '\t') {
      i += line[i] == ' ' || line[i] == '\t' ? 0 : 1;
      if (!plain.ends_with(' ')) plain += ' ';
    } else {
      plain += line[i];
    }
  }
  return std::string(trimmed(plain));
}

bool has_figures(const std::string& line) {
  std::string spaced = line;
  std::replace_if(
      spaced.begin(), spaced.end(), [](char c) { return c == '/' || c == '|'; }, ' ');
  const auto words = words_of(spaced);
  return std::count_if(words.begin(), words.end(), [](const std::string& word) {
           return std::isdigit(static_cast<unsigned char>(word[0])) != 0 && !contains(word, ":");
         }) >= 3;
}

/// As against a banner or a footnote.
bool looks_like_a_row(const std::string& line) {
  return line.starts_with('/') ? !contains(line, " = ") : has_figures(line);
}

/// What a wrapper prints above a table that does not name its file system: a path, or a short
/// title.
std::string caption_in(const std::string& line) {
  if (line.size() > kWidest || has_figures(line)) return "";
  const auto path = groups_of(line, R"((?:[^/]*[ (\['"=*])?(/[^\s:,()\]'"*]*)(?:[\s:,)\]'"*].*)?)");
  if (!path.empty()) return path[1];
  const auto title = groups_of(line, R"([-=*#\[ ]*(\$?[a-z][\w.]*(?: [\w.]+){0,2})[-=*#\]: ]*)");
  return title.empty() ? "" : title[1];
}

/// In "2,905G" the comma may be either. Only the rest of the report can tell.
class Commas {
public:
  explicit Commas(const std::vector<std::string>& lines) {
    for (const std::string& line : lines) {
      if (line.size() > kWidest || !(has_figures(line) || line.starts_with("using "))) continue;
      are_decimal_ |= std::regex_search(line, decimal_comma_);
      part_thousands_ |= std::regex_search(line, point_or_thousands_);
    }
  }

  /// With points for decimal commas. Empty if it could be read in two ways.
  [[nodiscard]] std::optional<std::string> settled(const std::string& line) const {
    if (line.size() > kWidest || (part_thousands_ && !are_decimal_)) return line;
    if (are_decimal_ && !part_thousands_) return std::regex_replace(line, before_a_unit_, "$1.$2");
    return std::regex_search(line, before_a_unit_) ? std::nullopt : std::optional(line);
  }

private:
  const std::regex before_a_unit_{R"((\d),(\d+ ?[kmgtp]i?b?\b))", std::regex::icase};
  const std::regex decimal_comma_{R"(\d,\d\d? ?[kmgtp]i?b?\b)", std::regex::icase};
  const std::regex point_or_thousands_{R"(\d\.\d+ ?[kmgtp]i?b?\b|\d,\d{3}\b(?! ?[kmgtp]i?b?\b))",
                                       std::regex::icase};
  bool are_decimal_ = false;
  bool part_thousands_ = false;
};

class ReportReader {
public:
  void leave_unread(std::string_view as_it_came) {
    give_up_on_unplaced();
    if (rows_ || reading_.report.recognised) reading_.report.unread.emplace_back(as_it_came);
  }

  void take(const std::string& line, std::string_view as_it_came) {
    const bool fits = line.size() <= kWidest;
    if (fits && (take_title(line) || take_heading(line) || take_row(line)))
      return give_up_on_unplaced();
    // A long name pushes the rest of its row onto the next line.
    if (!unplaced_.empty() && !has_figures(unplaced_) && unplaced_.size() + line.size() < kWidest &&
        take_row(unplaced_ + ' ' + line)) {
      unplaced_.clear();
      return;
    }
    give_up_on_unplaced();
    if (const std::string caption = caption_in(line);
        caption.starts_with('/') || (!caption.empty() && !next_caption_.starts_with('/')))
      next_caption_ = caption;
    if (!rows_) return;
    unplaced_ = line;
    unplaced_as_it_came_ = as_it_came;
  }

  QuotaReport finish() {
    give_up_on_unplaced();
    return std::move(reading_.report);
  }

private:
  bool take_row(const std::string& line) {
    if (read_sentence(line, reading_)) return reading_.report.recognised = true;
    if (!rows_ || !rows_(line, reading_)) return false;
    next_caption_.clear();
    return true;
  }

  void give_up_on_unplaced() {
    if (looks_like_a_row(std::exchange(unplaced_, {})))
      reading_.report.unread.emplace_back(unplaced_as_it_came_);
  }

  bool take_title(const std::string& line) {
    const auto owner = groups_of(line, R"(.*(?:quotas|report) for (\w+):? (\S+)( .*)?)");
    if (!owner.empty() && !scope_named(owner[1]).empty()) {
      reading_.scope = scope_named(owner[1]);
      reading_.name = owner[2];
      reading_.report.recognised |= owner[3].ends_with("none");
      counts_files_ = contains(lowercase(line), "number of files");
      return true;
    }
    reading_.report.recognised |= contains(lowercase(line), "no quota enabled file system");
    if (groups_of(line, "(breakdown|.*project balances) for .*").empty()) return false;
    rows_ = nullptr;
    return true;
  }

  bool take_heading(const std::string& line) {
    const std::string heading = lowercase(line);
    for (const auto kind :
         {read_limits_table, read_colon_table, read_diskusage_report, read_checkquota,
          read_paired_columns, read_beegfs, read_named_columns}) {
      // checkquota's two tables have one heading, and differ only in their titles.
      if (RowReader reader =
              kind(kind == read_checkquota && counts_files_ ? "files: " + heading : heading)) {
        rows_ = std::move(reader);
        reading_.caption = std::exchange(next_caption_, "");
        // It looked like the start of a row of the table before.
        const auto is_the_caption = [this](const std::string& unread) {
          return caption_in(plain_line(unread)) == reading_.caption;
        };
        if (!reading_.caption.empty()) {
          give_up_on_unplaced();
          std::erase_if(reading_.report.unread, is_the_caption);
        }
        reading_.report.recognised = true;
        return true;
      }
    }
    return false;
  }

  Reading reading_;
  RowReader rows_;
  std::string next_caption_;
  std::string unplaced_;
  std::string_view unplaced_as_it_came_;
  bool counts_files_ = false;
};

}  // namespace

QuotaReport read_report(std::string_view text) {
  ReportReader reader;
  const std::vector<std::string_view> lines = saved_lines(text);
  std::vector<std::string> plain(lines.size());
  std::ranges::transform(lines, plain.begin(), plain_line);
  const Commas commas(plain);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (plain[i].empty()) continue;
    const auto line = commas.settled(plain[i]);
    line ? reader.take(*line, lines[i]) : reader.leave_unread(lines[i]);
  }
  return reader.finish();
}

}  // namespace stage::cluster
