#include "transports/drive/document.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace stage::drive {

using nlohmann::json;

struct Document::Value {
  json tree = json::object();

  [[nodiscard]] const json* find(const std::string& pointer) const {
    const json::json_pointer at(pointer);
    return tree.contains(at) ? &tree[at] : nullptr;
  }
};

Document::Document() : value_(std::make_shared<Value>()) {}

std::optional<Document> Document::parse(std::string_view text) {
  Document document;
  document.value_->tree = json::parse(text, nullptr, false);
  return document.value_->tree.is_structured() ? std::optional(document) : std::nullopt;
}

std::string Document::text(const std::string& pointer) const {
  const json* found = value_->find(pointer);
  if (found == nullptr || found->is_structured() || found->is_null()) return "";
  return found->is_string() ? found->get<std::string>() : found->dump();
}

std::optional<std::int64_t> Document::number(const std::string& pointer) const {
  return parse_integer<std::int64_t>(text(pointer));
}

std::vector<Document> Document::items(const std::string& pointer) const {
  std::vector<Document> all;
  if (const json* found = value_->find(pointer); found != nullptr && found->is_array()) {
    for (const json& item : *found) all.emplace_back().value_->tree = item;
  }
  return all;
}

std::map<std::string, std::vector<std::string>> Document::lists(const std::string& pointer) const {
  std::map<std::string, std::vector<std::string>> all;
  const json* found = value_->find(pointer);
  if (found == nullptr || !found->is_object()) return all;
  for (const auto& [key, values] : found->items()) {
    for (const json& value : values) {
      if (value.is_string()) all[key].push_back(value.get<std::string>());
    }
  }
  return all;
}

Document& Document::set(const std::string& pointer, const std::optional<std::string>& value) {
  value_->tree[json::json_pointer(pointer)] = value ? json(*value) : json();
  return *this;
}

Document& Document::set_number(const std::string& pointer, std::int64_t value) {
  value_->tree[json::json_pointer(pointer)] = value;
  return *this;
}

Document& Document::set_true(const std::string& pointer) {
  value_->tree[json::json_pointer(pointer)] = true;
  return *this;
}

std::string Document::dump() const {
  return value_->tree.dump(-1, ' ', false, json::error_handler_t::replace);
}

bool is_utf8(const std::string& bytes) {
  const auto with = [&bytes](json::error_handler_t handler) {
    return json(bytes).dump(-1, ' ', false, handler);
  };
  return with(json::error_handler_t::replace) == with(json::error_handler_t::ignore);
}

}  // namespace stage::drive
