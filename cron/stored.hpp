#pragma once

#include <toml++/toml.h>

#include <set>

#include "base/result.hpp"
#include "cron/job.hpp"

// Jobs and histories as TOML. One function names a record's fields for both directions.
namespace stage::cron {

class FieldWriter {
public:
  void operator()(const char* key, const std::string& value);
  void operator()(const char* key, std::int64_t value) { table.insert(key, value); }
  void operator()(const char* key, bool value) { table.insert(key, value); }
  void operator()(const char* key, const std::vector<std::string>& values);
  void operator()(const char* key, const Variables& variables);

  toml::table table;
};

/// A field that is absent keeps its value.
class FieldReader {
public:
  explicit FieldReader(const toml::table& table) : table_(table) {}

  void operator()(const char* key, std::string& value);
  void operator()(const char* key, std::int64_t& value);
  void operator()(const char* key, bool& value);
  void operator()(const char* key, std::vector<std::string>& values);
  void operator()(const char* key, Variables& variables);
  const toml::node* find(const char* key);

  /// Fails if a value was of the wrong kind, or a key was not asked for.
  Status finish() const;

private:
  template <class T>
  void take(const toml::node& node, const char* key, std::optional<T> found, T& value);

  const toml::table& table_;
  std::set<std::string> asked_{"version"};
  Status status_;
};

/// Fails as `not_found`, as `damaged`, or as `usage` if it is of a later version.
Result<toml::table> read_stored(const std::string& path);
Status write_stored(const std::string& path, toml::table table);

}  // namespace stage::cron
