#include "sync/keys/keyring.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "age/payload.hpp"
#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "sync/state/table.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kPinKind = "stage-pin";
constexpr std::size_t kLargestKeyFile = 64 * kKiB;
/// Whoever holds the store can try passphrases at leisure.
constexpr std::size_t kShortestPassphrase = 8;

Result<GivenKey> parse_key_file(std::string shown, std::string_view text) {
  if (contains(text, "-----BEGIN AGE ENCRYPTED FILE-----"))
    return usage_error("it is encrypted with age --armor, which is not supported",
                       "encrypt it without --armor");
  STAGE_ASSIGN(std::optional<JobKey> job, JobKey::find_in(text));
  if (job) return GivenKey{std::move(shown), {}, std::move(job)};
  STAGE_ASSIGN(std::vector<age::Identity> identities, age::identities_in(text));
  return GivenKey{std::move(shown), std::move(identities)};
}

}  // namespace

Status Keyring::read_given(const std::string& path) {
  const std::string shown = printable(path);
  const auto read = [&]() -> Result<GivenKey> {
    STAGE_ASSIGN(std::string text, path == "-" ? read_to_end(STDIN_FILENO, kLargestKeyFile)
                                               : read_file(path, kLargestKeyFile));
    if (age::looks_encrypted(text)) {
      STAGE_ASSIGN(const age::Passphrase passphrase, ask_passphrase(shown));
      STAGE_ASSIGN(text, age::decrypted(text, passphrase));
    }
    return parse_key_file(shown, age::Secret(std::move(text)).bytes());
  };
  // It would be repeated in the message, and in a job's log.
  if (lowercase(path).starts_with("age-secret-key-") ||
      lowercase(path).starts_with("stage-job-key-"))
    return usage_error("--key takes a file, and never the key itself", "save it in one");
  auto key = read();
  if (key.is(ErrorKind::cancelled)) return key.error();
  if (!key)
    return usage_error(fmt::format("cannot use the key {}: {}", shown, key.error().message),
                       key.error().hint);
  give(std::move(*key));
  return {};
}

Result<age::Passphrase> Keyring::ask_passphrase(const std::string& of_what) const {
  if (!ask_) return usage_error("it takes a passphrase, and there is no terminal to ask on");
  STAGE_ASSIGN(std::string typed, ask_(fmt::format("Passphrase for {}: ", of_what)));
  return age::Passphrase{age::Secret(std::move(typed))};
}

Result<age::Passphrase> Keyring::ask_new_passphrase(const std::string& of_what) const {
  if (!ask_) return usage_error("there is no terminal on which to ask for a passphrase");
  STAGE_ASSIGN(std::string typed, ask_(fmt::format("New passphrase for {}: ", of_what)));
  const age::Secret first(std::move(typed));
  if (first.bytes().size() < kShortestPassphrase)
    return usage_error(
        fmt::format("a passphrase needs at least {} characters", kShortestPassphrase),
        "several words are best");
  STAGE_ASSIGN(typed, ask_("The same again: "));
  if (age::Secret(std::move(typed)).bytes() != first.bytes())
    return usage_error("the two passphrases differ, so nothing was changed");
  return age::Passphrase{first};
}

std::string Keyring::job_key_path(std::string_view backup_id) const {
  return join_path(folder_, to_hex(backup_id) + ".key");
}

Result<std::optional<JobKey>> Keyring::kept_job_key(std::string_view backup_id) const {
  if (folder_.empty()) return {std::nullopt};
  auto text = read_file(job_key_path(backup_id), kLargestKeyFile);
  if (text.is(ErrorKind::not_found)) return {std::nullopt};
  auto key = text ? JobKey::find_in(age::Secret(std::move(*text)).bytes()) : text.error();
  if (key) return key;
  return key.error()
      .within("cannot use " + printable(job_key_path(backup_id)))
      .with_hint("give the key again with --key");
}

Status Keyring::keep(const JobKey& key) const {
  const age::Secret text(key.text());
  const auto kept = kept_job_key(key.id);
  if (folder_.empty() || (kept && *kept && (*kept)->text() == text.bytes())) return {};
  const Status written = replace_private_file(job_key_path(key.id), text.bytes());
  return written ? written
                 : written.error().within("cannot keep the job key in " + printable(folder_));
}

std::string Keyring::pin_path(std::string_view where) const {
  return join_path(folder_, Digest::of(where).hex() + ".pin");
}

Result<std::optional<Pin>> Keyring::pin_at(std::string_view where) const {
  if (folder_.empty()) return {std::nullopt};
  const auto text = read_file(pin_path(where), kKiB);
  // Where this account has no home, it has never had a pin either.
  if (text.is(ErrorKind::not_found) || (!text && ::access(folder_.c_str(), F_OK) != 0))
    return {std::nullopt};
  const auto parse = [&]() -> Result<std::optional<Pin>> {
    STAGE_TRY(text);
    const Row row = split(trimmed(*text), '\t');
    STAGE_TRY(check_heading(row, kPinKind, 1));
    const auto id = row.size() == 5 ? from_hex(row[2]) : std::nullopt;
    const auto serial = id ? parse_integer<std::uint32_t>(row[3]) : std::nullopt;
    const auto manifest = serial ? parse_integer<std::uint64_t>(row[4], 16) : std::nullopt;
    if (!manifest) return Error{ErrorKind::damaged, "it is damaged"};
    return {Pin{*id, *serial, *manifest}};
  };
  auto pin = parse();
  if (pin) return pin;
  return Error{ErrorKind::guard,
               fmt::format("cannot read {}, which says that this backup is encrypted: {}",
                           printable(pin_path(where)), pin.error().message),
               pin.error().hint.empty() ? "stage key forget removes it" : pin.error().hint};
}

Status Keyring::set_pin(std::string_view where, const Pin& pin) const {
  if (folder_.empty()) return {};
  const Status written = replace_private_file(
      pin_path(where), fmt::format("{}\t1\t{}\t{}\t{:x}\n", kPinKind, to_hex(pin.backup_id),
                                   pin.serial, pin.manifest_id));
  return written ? written : written.error().within("cannot write to " + printable(folder_));
}

Status Keyring::remove_pin(std::string_view where) const {
  return checked(::unlink(pin_path(where).c_str()));
}

}  // namespace stage::backup
