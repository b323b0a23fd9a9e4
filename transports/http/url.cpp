#include "transports/http/url.hpp"

#include <curl/curl.h>

#include <memory>

#include "base/text.hpp"

namespace stage::http {

std::optional<Url> Url::parse(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(),
                   CURLU_DEFAULT_SCHEME | CURLU_DISALLOW_USER) != CURLUE_OK)
    return std::nullopt;
  const auto part = [&parsed](CURLUPart which) {
    char* value = nullptr;
    curl_url_get(parsed.get(), which, &value, CURLU_NO_DEFAULT_PORT);
    const std::unique_ptr<char, decltype(&curl_free)> owner(value, curl_free);
    return std::string(value == nullptr ? "" : value);
  };
  Url url{part(CURLUPART_SCHEME), lowercase(part(CURLUPART_HOST))};
  if (const std::string port = part(CURLUPART_PORT); !port.empty()) url.host += ':' + port;
  if (!is_among(url.scheme, "http https") || part(CURLUPART_PATH) + part(CURLUPART_QUERY) != "/")
    return std::nullopt;
  return url;
}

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
