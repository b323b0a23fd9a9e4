#include "cron/stored.hpp"

#include <fmt/format.h>

#include <sstream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "base/units.hpp"

namespace stage::cron {
namespace {

constexpr std::int64_t kStoredVersion = 1;

/// TOML holds only UTF-8, and a path is any bytes.
template <class Insert>
void store_text(const std::string& text, const Insert& insert) {
  if (printable(text) == text) return insert(text);
  toml::table bytes{{"hex", to_hex(text)}};
  bytes.is_inline(true);
  insert(std::move(bytes));
}

std::optional<std::string> stored_text(const toml::node& node) {
  if (!node.is_table()) return node.value_exact<std::string>();
  return from_hex((*node.as_table())["hex"].value_or(std::string("?")));
}

Error wrong_in_line(const toml::source_region& where, const std::string& what) {
  return {ErrorKind::damaged, fmt::format("line {}: {}", where.begin.line, what)};
}

}  // namespace

void FieldWriter::operator()(const char* key, const std::string& value) {
  if (!value.empty()) store_text(value, [&](const auto& node) { table.insert(key, node); });
}

void FieldWriter::operator()(const char* key, const std::vector<std::string>& values) {
  toml::array items;
  for (const std::string& value : values)
    store_text(value, [&](const auto& node) { items.push_back(node); });
  if (!items.empty()) table.insert(key, std::move(items));
}

void FieldWriter::operator()(const char* key, const Variables& variables) {
  toml::table items;
  for (const auto& variable : variables)
    store_text(variable.second, [&](const auto& node) { items.insert(variable.first, node); });
  if (!items.empty()) table.insert(key, std::move(items));
}

const toml::node* FieldReader::find(const char* key) {
  asked_.insert(key);
  for (const auto& [name, node] : table_) {
    if (lowercase(name.str()) == key) return &node;
  }
  return nullptr;
}

template <class T>
void FieldReader::take(const toml::node& node, const char* key, std::optional<T> found, T& value) {
  if (found)
    value = std::move(*found);
  else
    status_ = wrong_in_line(node.source(), fmt::format("{} has a value of the wrong kind", key));
}

void FieldReader::operator()(const char* key, std::string& value) {
  if (const toml::node* node = find(key)) take(*node, key, stored_text(*node), value);
}

void FieldReader::operator()(const char* key, std::int64_t& value) {
  // Within this, times are dates that the C library can work with.
  constexpr std::int64_t kLargest = std::int64_t{1} << 36;
  const toml::node* node = find(key);
  if (node == nullptr) return;
  const auto number = node->value_exact<std::int64_t>();
  take(*node, key, number >= 0 && number <= kLargest ? number : std::nullopt, value);
}

void FieldReader::operator()(const char* key, bool& value) {
  if (const toml::node* node = find(key)) take(*node, key, node->value_exact<bool>(), value);
}

void FieldReader::operator()(const char* key, std::vector<std::string>& values) {
  const toml::node* node = find(key);
  if (node == nullptr) return;
  if (!node->is_array()) return take(*node, key, stored_text(*node), values.emplace_back());
  for (const toml::node& item : *node->as_array())
    take(item, key, stored_text(item), values.emplace_back());
}

void FieldReader::operator()(const char* key, Variables& variables) {
  const toml::node* node = find(key);
  if (node == nullptr) return;
  if (!node->is_table()) return take<Variables>(*node, key, std::nullopt, variables);
  for (const auto& [name, item] : *node->as_table())
    take(item, key, stored_text(item), variables[std::string(name.str())]);
}

Status FieldReader::finish() const {
  for (const auto& [name, node] : table_) {
    if (!asked_.contains(lowercase(name.str())))
      return wrong_in_line(node.source(), "there is no setting " + printable(name.str()));
  }
  return status_;
}

Result<toml::table> read_stored(const std::string& path) {
  STAGE_ASSIGN(const std::string text, read_file(path, 4 * kMiB));
  auto table = parse_toml(text);
  if (!table) return Error{ErrorKind::damaged, table.error().message, table.error().hint};
  if ((*table)["version"].value<std::int64_t>() <= kStoredVersion) return table;
  return Error{ErrorKind::usage, "it is of a later version than this stage reads", "upgrade stage"};
}

Status write_stored(const std::string& path, toml::table table) {
  table.insert("version", kStoredVersion);
  std::ostringstream text;
  text << table << '\n';
  const Status written = replace_private_file(path, text.str());
  return written ? Status{} : written.error().within("cannot write " + printable(path));
}

}  // namespace stage::cron
