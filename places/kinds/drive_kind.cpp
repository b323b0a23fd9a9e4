#include "places/kinds/drive_kind.hpp"

#include <unistd.h>

#include "base/own_folders.hpp"
#include "base/text.hpp"
#include "places/drives.hpp"
#include "transports/drive/drive_transport.hpp"

namespace stage {

bool DriveKind::claims(const std::string& host) const {
  return find_drive(access_.config, host) != nullptr;
}

Result<Transport*> DriveKind::open(const std::string& host, const Cancel& /*cancel*/) {
  const DriveConfig& drive = *find_drive(access_.config, host);
  const std::lock_guard lock(mutex_);
  Login& login = by_account_[drive.account];
  if (!login.api) {
    const drive::Account account = account_of(drive);
    STAGE_ASSIGN(drive::Credentials credentials, account.load());
    access_.on_detail("Google Drive: logged in as " + printable(credentials.email));
    login.api =
        std::make_shared<drive::Api>(account, std::move(credentials), access_.timeout_or_usual());
    login.api->note = access_.on_note;
    login.api->leave = access_.drive;
  }
  std::unique_ptr<Transport>& transport = login.by_shared_drive[drive.shared_drive];
  if (!transport)
    transport =
        std::make_unique<drive::DriveTransport>(login.api, drive.shared_drive, state_folder());
  return transport.get();
}

std::vector<std::string> DriveKind::names() const {
  std::vector<std::string> names;
  for (const auto& [name, drive] : access_.config.drives) names.push_back(name);
  return names;
}

std::vector<std::string> DriveKind::configured_names() const {
  std::vector<std::string> configured = names();
  // This one is there for users who have no Drive, too.
  if (!account_of(access_.config.drives.at("drive")).load()) std::erase(configured, "drive");
  return configured;
}

bool DriveKind::suggests_a_colon(const std::string& word) const {
  // In Colab, drive/ really is a folder.
  return claims(word) && ::access(word.c_str(), F_OK) != 0;
}

std::optional<std::string> DriveKind::token_file(const std::string& host) const {
  return account_of(*find_drive(access_.config, host)).path();
}

}  // namespace stage
