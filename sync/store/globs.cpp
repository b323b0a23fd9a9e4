#include "sync/store/globs.hpp"

#include "base/text.hpp"

namespace stage::backup {
namespace {

/// A shell may have taken the quotes that printable() put around it.
bool is_printed_as(const std::string& path, const std::string& typed) {
  const std::string printed = printable(path);
  return printed != path && (printed == typed || printed == '"' + typed + '"');
}

Glob glob_for(const std::string& typed, const std::string& pattern) {
  Glob glob{typed, {}, pattern != typed};
  glob.rules.exclude(pattern);
  return glob;
}

}  // namespace

std::vector<Glob> read_globs(const Catalog& catalog, const std::vector<std::string>& typed) {
  const std::set<Digest> once_names = catalog.annals().literal_names;
  std::vector<Glob> globs;
  std::map<std::size_t, Glob> doubtful;
  for (const std::string& text : typed) {
    const Glob literal = glob_for(text, literal_pattern(text));
    if (once_names.contains(Digest::of(text))) {
      globs.push_back(literal);
      continue;
    }
    if (literal.is_literal) doubtful.emplace(globs.size(), literal);
    globs.push_back(glob_for(text, text));
  }
  for (auto versions = catalog.versions(); !doubtful.empty() && versions.front() != nullptr;
       versions.pop()) {
    const Version& version = *versions.front();
    for (auto next = doubtful.begin(); next != doubtful.end();) {
      auto& [index, literal] = *next;
      if (is_printed_as(version.path, literal.typed))
        literal = glob_for(literal.typed, '/' + literal_pattern(version.path));
      if (!literal.covers(version)) {
        ++next;
        continue;
      }
      globs[index] = literal;
      next = doubtful.erase(next);
    }
  }
  return globs;
}

}  // namespace stage::backup
