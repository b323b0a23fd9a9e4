#include "cli/gdrive/ignore_file.hpp"

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::cli::gdrive {

Result<IgnoreRules> read_ignore_file(const std::string& folder) {
  const auto text = read_file(join_path(folder, ".gdriveignore"), kMiB);
  IgnoreRules rules;
  if (text.is(ErrorKind::not_found)) return rules;
  if (!text) return text.error().within(".gdriveignore");
  if (text->find('\0') != std::string::npos)
    return Error{ErrorKind::failed, ".gdriveignore is not plain text", "save it as UTF-8"};
  for (const std::string_view saved : saved_lines(*text)) {
    std::string_view line = trimmed(saved);
    if (line.empty() || line.starts_with('#')) continue;
    const auto add = line.starts_with('!') ? &IgnoreRules::include : &IgnoreRules::exclude;
    if (line.starts_with('!')) line.remove_prefix(1);
    // Unlike in git, "a/b" matches at any depth, "a/" keeps the folder itself, and ? is literal.
    const bool at_the_top =
        line.starts_with('/') || line.find("*.", line.find('/')) != std::string_view::npos;
    const std::string pattern = (at_the_top ? "/" : "**/") + replaced(line, '?', "\\?");
    if (!line.ends_with('/')) (rules.*add)(pattern);
    (rules.*add)(pattern + "/**");
  }
  return rules;
}

}  // namespace stage::cli::gdrive
