#pragma once

#include <mutex>

#include "places/kinds/kind.hpp"
#include "transports/s3/settings.hpp"

namespace stage {

/// `s3://`, and each [stores.NAME] of the configuration. Opening one makes no request.
class S3Kind final : public PlaceKind {
public:
  explicit S3Kind(const Access& access) : access_(access) {}

  [[nodiscard]] std::string title() const override { return "S3"; }
  [[nodiscard]] bool claims(const std::string& host) const override;
  Result<Transport*> open(const std::string& host, const Cancel& cancel) override;
  [[nodiscard]] std::vector<std::string> names() const override;
  [[nodiscard]] bool suggests_a_colon(const std::string& word) const override;
  [[nodiscard]] std::optional<std::string> token_file(const std::string& host) const override;
  [[nodiscard]] std::vector<std::string> login_variables(const std::string& host) const override;
  [[nodiscard]] bool login_expires(const std::string& host) const override;

private:
  [[nodiscard]] s3::Reference reference_for(const std::string& host) const;

  const Access& access_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Transport>> by_name_;
};

}  // namespace stage
