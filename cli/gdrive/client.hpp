#pragma once

#include <fmt/format.h>

#include "cli/context.hpp"
#include "cli/gdrive/formats.hpp"
#include "transports/drive/drive_transport.hpp"

namespace stage::cli::gdrive {

/// One command's login and output. Each `attempt` is the start of its error, as "get file".
class Client {
public:
  Client(std::shared_ptr<drive::Api> api, Context& its_context);

  [[nodiscard]] drive::Items& items() { return transport.drive().items; }
  [[nodiscard]] drive::Folders& folders() { return transport.drive().folders; }

  /// `path` follows "drive/v3/". For requests that are safe to repeat.
  Result<Json> call(const char* method, const std::string& path, const http::Parameters& parameters,
                    const char* attempt, const std::optional<Json>& body = std::nullopt);
  /// The items of `key` on every page, or the first `most`.
  Result<std::vector<Json>> pages(const std::string& path, http::Parameters parameters,
                                  const std::string& key, const std::string& fields,
                                  const char* attempt, std::int64_t most = 0);
  Result<Json> file(const std::string& id, const std::string& fields);
  Result<drive::Node> node(const std::string& id);
  Result<std::vector<Json>> search(const std::string& query, const std::string& fields,
                                   const std::string& order = "", std::int64_t most = 0);
  /// For good. The evidence names the item, or the revision, by its id.
  Status erase(const Evidence& item);
  Status erase_revision(const std::string& file_id, const Evidence& revision);

  void print(const std::string& text);
  void print_line(const std::string& line);
  template <class... Values>
  void say(fmt::format_string<const Values&...> format, const Values&... values) {
    print_line(fmt::format(format, values...));
  }

  Context& context;
  const Cancel& cancel;
  drive::DriveTransport transport;
};

/// "files/ID/KIND/OTHER", with what is empty left out.
std::string file_path(const std::string& id, const std::string& kind = "",
                      const std::string& other = "");

/// An error of the work, which goes to stdout. One of the kind `usage` goes to stderr.
inline Error failure(std::string message) { return {ErrorKind::failed, std::move(message)}; }
Error failed_to(std::string_view attempt, const Error& cause);
template <class T>
Result<T> attempting(std::string_view attempt, Result<T> result) {
  return result ? std::move(result) : failed_to(attempt, result.error());
}

}  // namespace stage::cli::gdrive
