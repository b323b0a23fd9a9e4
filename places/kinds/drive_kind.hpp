#pragma once

#include <mutex>

#include "places/kinds/kind.hpp"
#include "transports/drive/api.hpp"

namespace stage {

/// `drive:`, and each [drives.NAME] of the configuration. Opening one makes no request.
class DriveKind final : public PlaceKind {
public:
  explicit DriveKind(const Access& access) : access_(access) {}

  [[nodiscard]] std::string title() const override { return "Google Drive"; }
  [[nodiscard]] bool claims(const std::string& host) const override;
  Result<Transport*> open(const std::string& host, const Cancel& cancel) override;
  [[nodiscard]] std::vector<std::string> names() const override;
  [[nodiscard]] std::vector<std::string> configured_names() const override;
  [[nodiscard]] bool suggests_a_colon(const std::string& word) const override;
  [[nodiscard]] std::optional<std::string> token_file(const std::string& host) const override;

private:
  struct Login {
    std::shared_ptr<drive::Api> api;
    std::map<std::string, std::unique_ptr<Transport>> by_shared_drive;
  };

  const Access& access_;
  std::mutex mutex_;
  std::map<std::string, Login> by_account_;
};

}  // namespace stage
