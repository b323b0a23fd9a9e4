#include "sync/keys/unlock.hpp"

#include <fmt/format.h>

#include "sync/keys/ways_in.hpp"
#include "sync/store/layout.hpp"

namespace stage::backup {
namespace {

std::optional<Keys> keys_if_fitting(const Label& label, const age::Identity& key) {
  auto job = JobKey::derive(key, label.id, label.has_no_key_file);
  return job && label.fits(*job) ? std::optional(Keys{std::move(*job), key}) : std::nullopt;
}

/// It may be the backup key itself, or that of someone who was let in.
Result<std::optional<Keys>> try_identities(const Unlocker& at, const Label& label,
                                           std::span<const age::Identity> identities) {
  for (const age::Identity& identity : identities) {
    if (auto keys = keys_if_fitting(label, identity)) return keys;
  }
  STAGE_ASSIGN(const auto ways, read_ways_in(at.place, at.root, at.cancel));
  for (const auto& [name, way] : ways) {
    const auto key = way.open(identities);
    if (auto keys = key ? keys_if_fitting(label, *key) : std::nullopt) return keys;
  }
  return {std::nullopt};
}

Result<std::optional<Keys>> try_given(const Unlocker& at, const Label& label) {
  const std::optional<GivenKey>& given = at.keyring.given();
  if (!given) return {std::nullopt};
  if (!given->job) return try_identities(at, label, given->identities);
  return label.fits(*given->job) ? std::optional(Keys{*given->job}) : std::nullopt;
}

Error wrong_key(const Unlocker& at) {
  return usage_error(
      fmt::format("{} is not a key of the backup {}", at.keyring.given()->shown, at.shown),
      "give the one that it was made with, or one that was added to it");
}

/// `lacking` is the error if the backup has no passphrase, or there is nobody to ask.
Result<Keys> by_passphrase(const Unlocker& at, const Label& label, const std::string& lacking) {
  STAGE_ASSIGN(const auto ways, read_ways_in(at.place, at.root, at.cancel));
  const auto way = ways.find(std::string(kPassphraseName));
  if (way == ways.end()) return usage_error(lacking, "give it with --key FILE");
  if (!at.keyring.can_ask())
    return usage_error(lacking, "give it with --key FILE, or type the passphrase in a terminal");
  STAGE_ASSIGN(const age::Passphrase passphrase, at.keyring.ask_passphrase(at.shown));
  const auto key = way->second.open(passphrase);
  if (key.is(ErrorKind::denied)) return usage_error("that is not the passphrase of " + at.shown);
  if (auto keys = key ? keys_if_fitting(label, *key) : std::nullopt) return std::move(*keys);
  return Error{
      ErrorKind::damaged,
      fmt::format("{} in {} is damaged or was replaced", files_of_way(way->first)[0], at.shown),
      "give the backup key with --key FILE"};
}

/// A job key has all that the label said.
Result<Label> label_from_memory(const Unlocker& at, const std::optional<Pin>& pin) {
  const std::optional<GivenKey>& given = at.keyring.given();
  if (given && given->job) return Label::of(*given->job);
  STAGE_ASSIGN(const auto kept,
               pin ? at.keyring.kept_job_key(pin->backup_id) : std::optional<JobKey>());
  if (kept) return Label::of(*kept);
  return Error{
      ErrorKind::damaged,
      fmt::format("{} is encrypted, but {} and its spare are lost or damaged", at.shown, kRecipe),
      "a backup from a machine that has the job key writes them again; if the first run "
      "was stopped, give --encrypt again"};
}

}  // namespace

Error not_as_pinned(const std::string& backup, std::string_view how) {
  return {
      ErrorKind::guard, fmt::format("{} {}", backup, how),
      "nothing was read or written; if you know why, stage key forget " + backup + " accepts it"};
}

Result<Keys> Unlocker::unlock(const std::optional<Pin>& pin, bool insists) const {
  STAGE_ASSIGN(std::optional<Label> label, Label::read(place, root, cancel));
  if (!label) {
    STAGE_ASSIGN(label, label_from_memory(*this, pin));
  }
  const std::optional<GivenKey>& given = keyring.given();
  // A backup key may serve many backups, but a job key names the very one that is meant.
  if (pin && pin->backup_id != label->id && !(given && given->job && label->fits(*given->job)))
    return not_as_pinned(shown, "is another encrypted backup than this machine saw there before");
  STAGE_ASSIGN(std::optional<Keys> keys, try_given(*this, *label));
  if (keys) return std::move(*keys);
  if (given && insists) return wrong_key(*this);
  STAGE_ASSIGN(std::optional<JobKey> kept, keyring.kept_job_key(label->id));
  if (kept && label->fits(*kept)) return Keys{std::move(*kept)};
  if (given) return wrong_key(*this);
  return by_passphrase(*this, *label, shown + " is encrypted, and this machine has no key for it");
}

Result<Keys> Unlocker::with_backup_key(const JobKey& job, std::string_view work) const {
  if (keyring.given() && !keyring.given()->job) return wrong_key(*this);
  STAGE_ASSIGN(const Label label, Label::of(job));
  return by_passphrase(
      *this, label,
      fmt::format("{} takes the backup key of {}, as a job key opens no content", work, shown));
}

}  // namespace stage::backup
