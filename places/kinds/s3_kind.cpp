#include "places/kinds/s3_kind.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/own_folders.hpp"
#include "base/text.hpp"
#include "places/place.hpp"
#include "transports/s3/s3_transport.hpp"

namespace stage {

bool S3Kind::claims(const std::string& host) const {
  return host == kS3Host || access_.config.stores.contains(lowercase(host));
}

s3::Reference S3Kind::reference_for(const std::string& host) const {
  return host == kS3Host ? s3::Reference() : access_.config.stores.at(lowercase(host));
}

Result<Transport*> S3Kind::open(const std::string& host, const Cancel& /*cancel*/) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Transport>& transport = by_name_[lowercase(host)];
  if (transport) return transport.get();
  const s3::Reference reference = reference_for(host);
  STAGE_ASSIGN(s3::Settings settings, s3::load_settings(reference));
  access_.on_detail(
      fmt::format("S3: {}, with the keys in {}", printable(settings.host()), settings.origin));
  transport = std::make_unique<s3::S3Transport>(
      std::make_unique<s3::Api>(reference, std::move(settings), access_.timeout_or_usual(),
                                access_.on_note),
      state_folder());
  return transport.get();
}

std::vector<std::string> S3Kind::names() const {
  std::vector<std::string> names;
  for (const auto& [name, reference] : access_.config.stores) names.push_back(name);
  return names;
}

bool S3Kind::suggests_a_colon(const std::string& word) const {
  return claims(word) && ::access(word.c_str(), F_OK) != 0;
}

std::optional<std::string> S3Kind::token_file(const std::string& host) const {
  const auto settings = s3::load_settings(reference_for(host));
  return settings && !settings->file.empty() ? std::optional(settings->file) : std::nullopt;
}

std::vector<std::string> S3Kind::login_variables(const std::string& host) const {
  const auto settings = s3::load_settings(reference_for(host));
  if (!settings || !settings->keys_are_variables) return {};
  std::vector<std::string> names{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"};
  if (!settings->keys.token.empty()) names.emplace_back("AWS_SESSION_TOKEN");
  return names;
}

bool S3Kind::login_expires(const std::string& host) const {
  const auto settings = s3::load_settings(reference_for(host));
  return settings && !settings->keys.token.empty() && !settings->keys_are_renewed;
}

}  // namespace stage
