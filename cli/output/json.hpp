#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace stage::cli {

/// A JSON object under construction. It keeps nlohmann's slow header out of every command's file.
class Json {
public:
  Json();
  Json(Json&&) noexcept;
  ~Json();

  Json& text(const std::string& key, const std::string& value);
  /// Where `bytes` are not UTF-8, KEY_hex beside it holds them exactly.
  Json& name(const std::string& key, const std::string& bytes);
  Json& count(const std::string& key, std::uint64_t value);
  Json& integer(const std::string& key, std::optional<std::int64_t> value);
  Json& number(const std::string& key, double value);
  Json& flag(const std::string& key, bool value);
  Json& null(const std::string& key);
  Json& object(const std::string& key, const Json& value);

  /// Starts an empty array, for append().
  Json& array(const std::string& key);
  Json& append(const std::string& key, const Json& item);
  Json& append_text(const std::string& key, const std::string& item);

  /// With a key, only its value.
  [[nodiscard]] std::string dump(const std::string& key = "") const;

private:
  struct Value;
  std::unique_ptr<Value> value_;
};

}  // namespace stage::cli
