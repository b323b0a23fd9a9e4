#include "transports/ssh/aliases.hpp"

#include <glob.h>

#include <filesystem>
#include <iomanip>
#include <set>
#include <sstream>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "transports/ssh/settings.hpp"

namespace stage::ssh {
namespace {

/// The keyword, which an = may follow, and then its arguments.
std::vector<std::string> config_words(std::string_view line) {
  std::string text(trimmed(line));
  if (const std::size_t equals = text.find('='); equals != std::string::npos) text[equals] = ' ';
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> std::quoted(word) && !word.starts_with('#');)
    words.push_back(word);
  return words;
}

std::vector<std::string> files_matching(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (::glob(pattern.c_str(), 0, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

struct AliasReader {
  std::vector<std::string> aliases;
  std::set<std::filesystem::path> seen;

  /// A relative Include starts at `folder`.
  void read(const std::string& path, const std::string& folder) {
    std::error_code absent;
    if (!std::filesystem::is_regular_file(path, absent) ||
        !seen.insert(std::filesystem::canonical(path, absent)).second)
      return;
    const auto text = read_file(path, 16 * kMiB);
    if (!text) return;
    for (const std::string_view line : saved_lines(*text)) {
      const std::vector<std::string> words = config_words(line);
      for (std::size_t i = 1; i < words.size(); ++i) take(lowercase(words[0]), words[i], folder);
    }
  }

  void take(const std::string& keyword, const std::string& argument, const std::string& folder) {
    if (keyword == "host" && is_safe_destination(argument)) aliases.push_back(argument);
    if (keyword != "include") return;
    const std::string pattern = expand_home(argument);
    for (const std::string& file :
         files_matching(pattern.starts_with('/') ? pattern : join_path(folder, pattern)))
      read(file, folder);
  }
};

}  // namespace

std::vector<std::string> host_aliases(const std::string& config_file) {
  AliasReader reader;
  const std::string own = expand_home("~/.ssh");
  if (config_file != "none")
    reader.read(config_file.empty() ? join_path(own, "config") : config_file, own);
  if (config_file.empty()) reader.read("/etc/ssh/ssh_config", "/etc/ssh");
  return reader.aliases;
}

}  // namespace stage::ssh
