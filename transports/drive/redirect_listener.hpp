#pragma once

#include <vector>

#include "base/files.hpp"
#include "transports/drive/oauth.hpp"

namespace stage::drive {

/// Waits for the end of a consent: on a loopback port, where a browser on this machine is sent, and
/// on standard input, where the address from any other browser is pasted.
class RedirectListener {
public:
  static Result<RedirectListener> open();

  [[nodiscard]] std::string address() const;
  /// `complain` hears of each line that is not the right address.
  Result<std::string> wait_for_code(const Consent& consent,
                                    const std::function<void(const Error&)>& complain,
                                    const Cancel& cancel);

private:
  struct Visitor {
    Fd socket;
    std::string request;
  };

  std::optional<Result<std::string>> serve_browsers(const Consent& consent);

  Fd socket_;
  int port_ = 0;
  std::vector<Visitor> visitors_;
};

}  // namespace stage::drive
