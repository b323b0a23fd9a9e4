#include "tests/support/report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

namespace stage::test {
namespace {

[[noreturn]] void reject(const std::string& why, const Outcome& outcome) {
  std::ostringstream message;
  message << why << "\n" << outcome;
  throw std::runtime_error{message.str()};
}

}  // namespace

Report::Report(Outcome outcome) : Outcome{std::move(outcome)} {
  const auto document = nlohmann::json::parse(out, nullptr, false);
  if (!document.is_object()) reject("stdout is not one JSON document", *this);
  const auto flat = document.flatten();
  for (const auto& item : flat.items()) values_[item.key()] = item.value().dump();
  if (number("exit_code") != exit_code) reject("the document has another exit code", *this);
}

const std::string& Report::raw(const std::string& key) const {
  if (!has(key)) reject("the document lacks " + key, *this);
  return values_.at("/" + key);
}

std::int64_t Report::number(const std::string& key) const {
  return nlohmann::json::parse(raw(key)).get<std::int64_t>();
}

std::string Report::text(const std::string& key) const {
  return nlohmann::json::parse(raw(key)).get<std::string>();
}

std::string Report::find(const std::string& list, const std::string& path) const {
  for (const std::string& element : elements(list)) {
    if (text(element + "path") == path) return element;
  }
  reject(list + " lacks " + path, *this);
}

Names Report::elements(const std::string& list) const {
  Names keys;
  for (int i = 0; has(list + "/" + std::to_string(i) + "/path"); ++i) {
    keys.push_back(list + "/" + std::to_string(i) + "/");
  }
  if (keys.empty() && !has(list)) reject("the document lacks " + list, *this);
  return keys;
}

Names Report::paths(const std::string& list, const std::string& field,
                    const std::string& value) const {
  Names found;
  for (const std::string& element : elements(list)) {
    if (text(element + field) == value) found.push_back(text(element + "path"));
  }
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace stage::test
