#include "base/json.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace stage {
namespace {

using Tree = nlohmann::ordered_json;

/// Copying a document recurses, so one that is nested without end would overflow the stack.
constexpr int kDeepestNesting = 100;

/// The parser's own way to learn this, a callback, makes it quadratic in the length of an array.
int nesting_of(std::string_view text) {
  int depth = 0;
  int deepest = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (c == '\\') ++i;
    if (in_string) continue;
    if (c == '[' || c == '{') deepest = std::max(deepest, ++depth);
    if (c == ']' || c == '}') --depth;
  }
  return deepest;
}

/// "" is the whole document.
Tree::json_pointer pointer_to(const std::string& path) {
  return path.empty() || path[0] == '/' ? Tree::json_pointer(path) : Tree::json_pointer() / path;
}

}  // namespace

struct Json::Value {
  Tree tree = Tree::object();

  /// Makes it if need be.
  Tree& at(const std::string& path) { return tree[pointer_to(path)]; }

  /// Null if it is not there.
  [[nodiscard]] const Tree& find(const std::string& path) const {
    static const Tree kMissing;
    const Tree::json_pointer pointer = pointer_to(path);
    return tree.contains(pointer) ? tree[pointer] : kMissing;
  }
};

Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(const Json& other) : value_(std::make_unique<Value>(*other.value_)) {}
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  value_ = std::move(other.value_);
  return *this;
}

std::optional<Json> Json::parse(std::string_view text) {
  if (nesting_of(text) > kDeepestNesting) return std::nullopt;
  Json document;
  document.value_->tree = Tree::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!document.value_->tree.is_structured()) return std::nullopt;
  return document;
}

std::string Json::text(const std::string& path) const {
  const Tree& found = value_->find(path);
  if (found.is_structured() || found.is_null()) return "";
  return found.is_string() ? found.get<std::string>() : found.dump();
}

std::optional<std::int64_t> Json::integer(const std::string& path) const {
  return parse_integer<std::int64_t>(text(path));
}

std::vector<Json> Json::items(const std::string& path) const {
  std::vector<Json> all;
  if (const Tree& found = value_->find(path); found.is_array()) {
    for (const Tree& item : found) all.emplace_back().value_->tree = item;
  }
  return all;
}

std::vector<Json> Json::values() const {
  std::vector<Json> all;
  for (const Tree& value : value_->tree) all.emplace_back().value_->tree = value;
  return all;
}

std::map<std::string, std::vector<std::string>> Json::lists(const std::string& path) const {
  std::map<std::string, std::vector<std::string>> all;
  const Tree& found = value_->find(path);
  if (!found.is_object()) return all;
  for (const auto& [key, values] : found.items()) {
    for (const Tree& value : values) {
      if (value.is_string()) all[key].push_back(value.get<std::string>());
    }
  }
  return all;
}

Json& Json::text(const std::string& path, const std::optional<std::string>& value) {
  value_->at(path) = value ? Tree(*value) : Tree();
  return *this;
}

Json& Json::integer(const std::string& path, std::optional<std::int64_t> value) {
  value_->at(path) = value ? Tree(*value) : Tree();
  return *this;
}

Json& Json::count(const std::string& path, std::uint64_t value) {
  value_->at(path) = value;
  return *this;
}

Json& Json::number(const std::string& path, double value) {
  value_->at(path) = value;
  return *this;
}

Json& Json::flag(const std::string& path, bool value) {
  value_->at(path) = value;
  return *this;
}

Json& Json::null(const std::string& path) {
  value_->at(path) = nullptr;
  return *this;
}

Json& Json::object(const std::string& path, const Json& value) {
  value_->at(path) = value.value_->tree;
  return *this;
}

Json& Json::array(const std::string& path) {
  value_->at(path) = Tree::array();
  return *this;
}

Json& Json::append(const std::string& path, const Json& item) {
  value_->at(path).push_back(item.value_->tree);
  return *this;
}

Json& Json::append_text(const std::string& path, const std::string& item) {
  value_->at(path).push_back(item);
  return *this;
}

Json& Json::name(const std::string& path, const std::string& bytes) {
  text(path, bytes);
  return is_utf8(bytes) ? *this : text(path + "_hex", to_hex(bytes));
}

std::string Json::compact() const {
  return value_->tree.dump(-1, ' ', /*ensure_ascii=*/false, Tree::error_handler_t::replace);
}

std::string Json::pretty(const std::string& path) const {
  return value_->find(path).dump(2, ' ', /*ensure_ascii=*/true, Tree::error_handler_t::replace);
}

}  // namespace stage
