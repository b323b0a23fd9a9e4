#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace stage {

/// A JSON document. Keys keep the order in which they were written. Reading never throws, and
/// nlohmann's slow header stays in one file.
///
/// A `path` is a key, or a JSON pointer such as "/error/message". Given only a path, a method
/// reads; given a value too, it writes.
class Json {
public:
  /// An empty object.
  Json();
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  /// Empty unless `text` is an object or an array.
  static std::optional<Json> parse(std::string_view text);

  /// A string as it is, a number or truth value as JSON spells it, and "" for anything else.
  [[nodiscard]] std::string text(const std::string& path) const;
  /// Also from a string, which is how servers send large numbers.
  [[nodiscard]] std::optional<std::int64_t> integer(const std::string& path) const;
  [[nodiscard]] std::vector<Json> items(const std::string& path) const;
  /// Of all its keys.
  [[nodiscard]] std::vector<Json> values() const;
  /// An object whose values are arrays of text.
  [[nodiscard]] std::map<std::string, std::vector<std::string>> lists(
      const std::string& path) const;

  // An empty optional is written as null.
  Json& text(const std::string& path, const std::optional<std::string>& value);
  Json& integer(const std::string& path, std::optional<std::int64_t> value);
  /// Where `bytes` are not UTF-8, PATH_hex beside it holds them exactly.
  Json& name(const std::string& path, const std::string& bytes);
  Json& count(const std::string& path, std::uint64_t value);
  Json& number(const std::string& path, double value);
  Json& flag(const std::string& path, bool value);
  Json& null(const std::string& path);
  Json& object(const std::string& path, const Json& value);

  /// Starts an empty array, for append().
  Json& array(const std::string& path);
  Json& append(const std::string& path, const Json& item);
  Json& append_text(const std::string& path, const std::string& item);

  /// On one line, for programs.
  [[nodiscard]] std::string compact() const;
  /// Indented, and in ASCII so that no name can drive a terminal. With a path, only its value.
  [[nodiscard]] std::string pretty(const std::string& path = "") const;

private:
  struct Value;
  std::unique_ptr<Value> value_;
};

}  // namespace stage
