#include "cli/output/json.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "transports/drive/document.hpp"

namespace stage::cli {
namespace {

using Handling = nlohmann::ordered_json::error_handler_t;

}  // namespace

struct Json::Value {
  nlohmann::ordered_json object = nlohmann::ordered_json::object();
};

Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(Json&&) noexcept = default;
Json::~Json() = default;

Json& Json::text(const std::string& key, const std::string& value) {
  value_->object[key] = value;
  return *this;
}

Json& Json::name(const std::string& key, const std::string& bytes) {
  text(key, bytes);
  return drive::is_utf8(bytes) ? *this : text(key + "_hex", to_hex(bytes));
}

Json& Json::count(const std::string& key, std::uint64_t value) {
  value_->object[key] = value;
  return *this;
}

Json& Json::integer(const std::string& key, std::optional<std::int64_t> value) {
  if (!value) return null(key);
  value_->object[key] = *value;
  return *this;
}

Json& Json::number(const std::string& key, double value) {
  value_->object[key] = value;
  return *this;
}

Json& Json::flag(const std::string& key, bool value) {
  value_->object[key] = value;
  return *this;
}

Json& Json::null(const std::string& key) {
  value_->object[key] = nullptr;
  return *this;
}

Json& Json::object(const std::string& key, const Json& value) {
  value_->object[key] = value.value_->object;
  return *this;
}

Json& Json::array(const std::string& key) {
  value_->object[key] = nlohmann::ordered_json::array();
  return *this;
}

Json& Json::append(const std::string& key, const Json& item) {
  value_->object[key].push_back(item.value_->object);
  return *this;
}

Json& Json::append_text(const std::string& key, const std::string& item) {
  value_->object[key].push_back(item);
  return *this;
}

// ASCII only, so that no name can drive a terminal that the document is printed to.
std::string Json::dump(const std::string& key) const {
  return (key.empty() ? value_->object : value_->object[key]).dump(2, ' ', true, Handling::replace);
}

}  // namespace stage::cli
