#include "sync/keys/job_key.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "age/bech32.hpp"
#include "base/random.hpp"
#include "base/text.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kJobKeyPrefix = "stage-job-key-";
constexpr char kJobKeyVersion = 1;
constexpr std::size_t kIdSize = 16;

Result<JobKey> parse_job_key(std::string_view line) {
  const age::Secret secret(age::from_bech32(kJobKeyPrefix, line).value_or(""));
  std::string_view bytes = secret.bytes();
  if (!bytes.empty() && bytes[0] > kJobKeyVersion)
    return usage_error("it is a job key of a later version", "upgrade stage");
  if (bytes.size() != 2 + kIdSize + 3 * age::kKeySize)
    return usage_error("its job key is mistyped or cut short");
  const auto take = [&bytes](std::size_t size) {
    return std::string(std::exchange(bytes, bytes.substr(size)).substr(0, size));
  };
  const bool has_no_key_file = take(2)[1] != 0;
  std::string id = take(kIdSize);
  age::Recipient recipient{take(age::kKeySize)};
  STAGE_ASSIGN(age::Identity catalogue, age::Identity::from(age::Secret(take(age::kKeySize))));
  return JobKey{std::move(id), has_no_key_file, std::move(recipient), std::move(catalogue),
                age::Secret(take(age::kKeySize))};
}

}  // namespace

Result<JobKey> JobKey::derive(const age::Identity& backup_key, std::string id,
                              bool has_no_key_file) {
  STAGE_ASSIGN(age::Secret secret, age::hkdf_sha256(backup_key.secret, id, "stage/v1/catalogue"));
  STAGE_ASSIGN(age::Identity catalogue, age::Identity::from(std::move(secret)));
  STAGE_ASSIGN(age::Secret mac_key, age::hkdf_sha256(backup_key.secret, id, "stage/v1/mac"));
  return JobKey{std::move(id), has_no_key_file, backup_key.recipient, std::move(catalogue),
                std::move(mac_key)};
}

std::string JobKey::fresh_id() { return secure_random(kIdSize); }

Result<std::optional<JobKey>> JobKey::find_in(std::string_view file) {
  for (const std::string_view saved : saved_lines(file)) {
    const age::Secret line(lowercase(trimmed(saved)));
    if (!line.bytes().starts_with(kJobKeyPrefix)) continue;
    STAGE_ASSIGN(JobKey key, parse_job_key(line.bytes()));
    return std::optional(std::move(key));
  }
  return {std::nullopt};
}

std::string JobKey::text() const {
  const age::Secret bytes(fmt::format("{}{}{}{}{}{}", kJobKeyVersion,
                                      static_cast<char>(has_no_key_file), id, recipient.point,
                                      catalogue.secret.bytes(), mac_key.bytes()));
  std::string line = age::to_bech32(kJobKeyPrefix, bytes.bytes());
  std::ranges::transform(line, line.begin(),
                         [](unsigned char letter) { return std::toupper(letter); });
  return "# It adds to one backup, and shows its names, but opens no content.\n" + line + '\n';
}

std::string JobKey::writer() const { return to_hex(id.substr(0, 4)); }

Result<std::string> JobKey::mac_of(std::string_view name, std::string_view content) const {
  return age::hmac_sha256(mac_key, fmt::format("{}\n{}", name, content));
}

}  // namespace stage::backup
