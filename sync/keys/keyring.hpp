#pragma once

#include <functional>
#include <mutex>

#include "age/file_key.hpp"
#include "sync/keys/job_key.hpp"

namespace stage::backup {

/// What --key holds: age identities, or a job key.
struct GivenKey {
  std::string shown;
  std::vector<age::Identity> identities;
  std::optional<JobKey> job;
};

/// What this machine has seen at one place. It is never taken from the place on trust.
struct Pin {
  std::string backup_id;
  /// Of the latest manifest. 0 if there was none.
  std::uint32_t serial = 0;
  std::uint64_t manifest_id = 0;
};

/// The keys that a run can come by: the one that it was given, the job keys that this machine
/// keeps, and a passphrase. Safe from any thread.
class Keyring {
public:
  /// Asks the user, without showing what is typed.
  using Ask = std::function<Result<std::string>(const std::string& prompt)>;

  /// Without a folder it keeps nothing. `ask` is empty where there is nobody to ask.
  explicit Keyring(std::string folder = "", Ask ask = {})
      : folder_(std::move(folder)), ask_(std::move(ask)) {}

  /// Reads --key, which may itself be under a passphrase.
  Status read_given(const std::string& path);
  void give(GivenKey key) { given_.emplace(std::move(key)); }
  [[nodiscard]] const std::optional<GivenKey>& given() const { return given_; }

  [[nodiscard]] bool can_ask() const { return static_cast<bool>(ask_); }
  [[nodiscard]] Result<age::Passphrase> ask_passphrase(const std::string& of_what) const;
  /// Twice.
  [[nodiscard]] Result<age::Passphrase> ask_new_passphrase(const std::string& of_what) const;

  [[nodiscard]] Result<std::optional<JobKey>> kept_job_key(std::string_view backup_id) const;
  Status keep(const JobKey& key) const;

  /// `where` is a place's identity and a path there.
  [[nodiscard]] Result<std::optional<Pin>> pin_at(std::string_view where) const;
  Status set_pin(std::string_view where, const Pin& pin) const;
  Status remove_pin(std::string_view where) const;

private:
  [[nodiscard]] std::string job_key_path(std::string_view backup_id) const;
  [[nodiscard]] std::string pin_path(std::string_view where) const;

  const std::string folder_;
  const Ask ask_;
  std::optional<GivenKey> given_;
};

}  // namespace stage::backup
