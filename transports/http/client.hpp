#pragma once

#include <functional>
#include <map>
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
  /// It goes exactly as written, with or without TLS, and no redirect is followed.
  bool is_signed = false;
  /// How many timeouts it may stand still, as while a server copies a large file.
  int patience = 1;
};

/// By name, in lower case.
using Headers = std::map<std::string, std::string, std::less<>>;

struct Response {
  long status = 0;
  Headers headers;
  std::string body;
  /// Why the exchange did not end: `disconnected` if trying again may help. The rest is what came
  /// before that.
  std::optional<Error> broken;

  [[nodiscard]] bool succeeded() const { return !broken && status / 100 == 2; }
  /// Empty if there is none.
  [[nodiscard]] const std::string& header(std::string_view name) const;
  /// A header that holds a date, in seconds.
  [[nodiscard]] std::optional<std::int64_t> time(std::string_view name) const;
};

/// HTTPS with verified certificates. One thread runs every exchange on a shared set of
/// connections; any number of others may be waiting in send().
class Client {
public:
  /// `timeout` is how long an exchange may stand still. `authorities` is a file of certificates to
  /// trust in place of the system's.
  explicit Client(Millis timeout, std::string authorities = "");
  ~Client();

  Response send(const Request& request, const Cancel& cancel);
  [[nodiscard]] Millis timeout() const { return timeout_; }

private:
  class Loop;

  const Millis timeout_;
  const std::string authorities_;
  std::unique_ptr<Loop> loop_;
};

}  // namespace stage::http
