#include "transports/http/url.hpp"

#include <curl/curl.h>

#include <memory>

namespace stage::http {

std::string url_encoded(std::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

std::string url_decoded(std::string_view text) {
  if (text.empty()) return "";
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> bytes(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free);
  return {bytes.get(), static_cast<std::size_t>(size)};
}

std::string encoded(const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) {
    if (!value.empty()) text += (text.empty() ? "" : "&") + name + '=' + url_encoded(value);
  }
  return text;
}

}  // namespace stage::http
