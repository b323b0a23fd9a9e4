#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace stage::drive {

/// JSON that is read and written by pointer, such as "/error/message". Nothing throws, and
/// nlohmann's slow header stays in one file.
class Document {
public:
  /// An empty object.
  Document();
  static std::optional<Document> parse(std::string_view text);

  /// A string as it is, a number or truth value as JSON spells it, and "" for anything else.
  [[nodiscard]] std::string text(const std::string& pointer) const;
  /// Google sends large numbers as strings.
  [[nodiscard]] std::optional<std::int64_t> number(const std::string& pointer) const;
  [[nodiscard]] std::vector<Document> items(const std::string& pointer) const;
  /// An object whose values are arrays of text.
  [[nodiscard]] std::map<std::string, std::vector<std::string>> lists(
      const std::string& pointer) const;

  /// An empty value is written as null.
  Document& set(const std::string& pointer, const std::optional<std::string>& value);
  Document& set_number(const std::string& pointer, std::int64_t value);
  Document& set_true(const std::string& pointer);
  [[nodiscard]] std::string dump() const;

private:
  struct Value;
  std::shared_ptr<Value> value_;
};

bool is_utf8(const std::string& bytes);

}  // namespace stage::drive
