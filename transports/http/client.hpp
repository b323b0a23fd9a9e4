#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/cancel.hpp"
#include "base/result.hpp"

namespace stage::http {

struct Request {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;
  std::string_view body;
  /// Told how much of the body has left so far, from another thread.
  std::function<void(std::uint64_t)> on_sent;
  /// A URL that the user gave may lack TLS, may have moved, and gets only the timeout in all.
  bool is_the_users = false;
};

struct Response {
  long status = 0;
  std::string location;
  std::string range;
  std::string retry_after;
  std::string body;
  /// Why the exchange did not end: `disconnected` if trying again may help. The rest is what came
  /// before that.
  std::optional<Error> broken;

  [[nodiscard]] bool succeeded() const { return !broken && status / 100 == 2; }
};

/// HTTPS with verified certificates. One thread runs every exchange on a shared set of
/// connections; any number of others may be waiting in send().
class Client {
public:
  /// `timeout` is how long an exchange may stand still.
  explicit Client(Millis timeout);
  ~Client();

  Response send(const Request& request, const Cancel& cancel);
  [[nodiscard]] Millis timeout() const { return timeout_; }

private:
  class Loop;

  const Millis timeout_;
  std::unique_ptr<Loop> loop_;
};

}  // namespace stage::http
