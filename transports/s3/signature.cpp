#include "transports/s3/signature.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <openssl/hmac.h>

#include "base/digest.hpp"
#include "base/text.hpp"

namespace stage::s3 {
namespace {

constexpr std::string_view kScheme = "AWS4-HMAC-SHA256";

std::string hmac(std::string_view key, std::string_view text) {
  std::string code(32, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(),
           reinterpret_cast<unsigned char*>(code.data()), nullptr) == nullptr)
    throw std::bad_alloc();
  return code;
}

/// It lasts a day, and making it is most of a signature's work.
const std::string& signing_key(const std::string& secret, const std::string& scope) {
  thread_local std::string made_for;
  thread_local std::string key;
  if (made_for == scope + secret) return key;
  made_for = scope + secret;
  key = "AWS4" + secret;
  for (const std::string_view step : split(scope, '/')) key = hmac(key, step);
  return key;
}

std::string with_single_spaces(std::string_view value) {
  std::vector<std::string_view> words = split(value, ' ');
  std::erase(words, "");
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace

http::Request signed_request(const Call& call, const http::Url& endpoint, const Keys& keys,
                             const std::string& region, std::int64_t now) {
  const std::string time = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(now));
  http::Headers headers = call.headers;
  headers.insert({{"host", endpoint.host},
                  {"x-amz-date", time},
                  {"x-amz-content-sha256", "UNSIGNED-PAYLOAD"}});
  if (!keys.token.empty()) headers.emplace("x-amz-security-token", keys.token);
  std::string query;
  for (const auto& [name, value] : call.query)
    query += fmt::format("{}{}={}", query.empty() ? "" : "&", name, http::url_encoded(value));
  const std::string path = call.key.url_path();
  http::Request request{.method = call.method,
                        .url = fmt::format("{}://{}{}{}{}", endpoint.scheme, endpoint.host, path,
                                           query.empty() ? "" : "?", query),
                        .body = call.body,
                        .on_sent = call.on_sent,
                        .is_signed = true,
                        .patience = call.patience};

  std::string canonical = fmt::format("{}\n{}\n{}\n", call.method, path, query);
  std::string names;
  for (const auto& [name, value] : headers) {
    // libcurl would drop it.
    if (value.empty()) continue;
    request.headers.push_back(fmt::format("{}: {}", name, value));
    canonical += fmt::format("{}:{}\n", name, with_single_spaces(value));
    names += (names.empty() ? "" : ";") + name;
  }
  const std::string hash =
      Sha256::of(fmt::format("{}\n{}\n{}", canonical, names, headers.at("x-amz-content-sha256")));
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", time.substr(0, 8), region);
  const std::string code = hmac(signing_key(keys.secret, scope),
                                fmt::format("{}\n{}\n{}\n{}", kScheme, time, scope, hash));
  request.headers.push_back(
      fmt::format("Authorization: {} Credential={}/{},SignedHeaders={},Signature={}", kScheme,
                  keys.id, scope, names, to_hex(code)));
  return request;
}

}  // namespace stage::s3
