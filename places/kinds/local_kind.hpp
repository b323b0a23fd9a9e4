#pragma once

#include "places/kinds/kind.hpp"
#include "transports/local/local_transport.hpp"

namespace stage {

/// A path with no host.
class LocalKind final : public PlaceKind {
public:
  explicit LocalKind(const Access& access) : access_(access) {}

  [[nodiscard]] std::string title() const override { return "this machine"; }
  [[nodiscard]] bool claims(const std::string& host) const override { return host.empty(); }
  Result<Transport*> open(const std::string& /*host*/, const Cancel& /*cancel*/) override {
    return &transport_;
  }
  [[nodiscard]] std::vector<std::string> configured_names() const override { return {""}; }
  const cluster::Site* site(const std::string& host) override;

private:
  const Access& access_;
  LocalTransport transport_;
};

}  // namespace stage
