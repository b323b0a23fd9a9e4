#include "cluster/report_reader.hpp"

#include <cmath>
#include <map>
#include <regex>

#include "base/text.hpp"

namespace stage::cluster {

const std::string kAmount =
    R"((?:-> ?)?\[?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?: ?(?:[kmgtp]i?b?|b|bytes)\b)?|-|unlimited|n/a)\*?\]?\*?)";

std::vector<std::string> groups_of(const std::string& line, const std::string& pattern) {
  thread_local std::map<std::string, std::regex> compiled;
  const std::regex& expression =
      compiled.try_emplace(pattern, pattern, std::regex::icase).first->second;
  std::smatch match;
  if (!std::regex_match(line, match, expression)) return {};
  return {match.begin(), match.end()};
}

std::vector<std::string> words_of(std::string_view line) {
  std::vector<std::string> words;
  for (const std::string_view word : split(line, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

std::optional<std::int64_t> amount(const std::string& text, Units units) {
  std::string plain = lowercase(text);
  // Files and blocks come whole, so this point parts thousands.
  if (units.bare <= 1024 && !groups_of(plain, R"([1-9]\d{0,2}\.\d{3})").empty())
    std::erase(plain, '.');
  std::erase_if(plain, [](char c) { return c == ',' || c == ' '; });
  const std::size_t digits = std::min(plain.size(), plain.find_first_not_of("0123456789."));
  if (digits == 0) return std::nullopt;
  const std::string unit = plain.substr(digits);
  const auto power =
      static_cast<double>(unit.empty() ? 0 : std::string_view("bkmgtp").find(unit[0]));
  const double scale =
      unit.empty() ? units.bare : std::pow(contains(unit, "i") ? 1024 : units.step, power);
  const double value = std::strtod(plain.substr(0, digits).c_str(), nullptr) * scale;
  return value < 0x1p62 ? std::optional<std::int64_t>(std::llround(value)) : std::nullopt;
}

Use use_of(const std::string& used, const std::string& soft, Units units, const std::string& hard) {
  Use use{amount(used, units)};
  for (const auto& limit : {amount(hard, units), amount(soft, units)}) {
    if (limit > 0) use.limit = limit;
  }
  return use;
}

std::string scope_named(std::string_view word) {
  const std::string lower = lowercase(word);
  const auto among = [&lower](std::string_view words) {
    return contains(words, ' ' + lower + ' ');
  };
  if (among(" user usr uid u ")) return "user";
  if (among(" group grp gid g ")) return "group";
  if (among(" project prj pid p ")) return "project";
  return lower == "fileset" ? lower : "";
}

}  // namespace stage::cluster
