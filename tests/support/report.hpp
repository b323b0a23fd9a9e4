#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tests/support/process.hpp"
#include "tests/support/tree.hpp"

namespace stage::test {

/// The outcome of a run with `--json`. Keys are paths such as "error/kind" or "mappings/0/source".
/// Asking for one that is missing or of another type throws.
class Report : public Outcome {
public:
  /// Throws unless standard output is one JSON document with the process's exit code in it.
  explicit Report(Outcome outcome);

  bool has(const std::string& key) const { return values_.contains("/" + key); }
  /// The value as JSON, such as `true` or `null`.
  const std::string& raw(const std::string& key) const;
  std::int64_t number(const std::string& key) const;
  std::string text(const std::string& key) const;

  /// The sorted paths of the problems of one kind.
  Names problems(const std::string& kind) const { return paths("problems", "kind", kind); }
  Names changes(const std::string& action) const { return paths("changes", "action", action); }
  Names entries(const std::string& type) const { return paths("entries", "type", type); }
  /// The key of the element of `list` that has this path, with a slash at the end.
  std::string find(const std::string& list, const std::string& path) const;

  /// The sorted paths of the elements of `list` whose `field` has this value.
  Names paths(const std::string& list, const std::string& field, const std::string& value) const;

private:
  Names elements(const std::string& list) const;

  std::map<std::string, std::string> values_;
};

}  // namespace stage::test
