#include "cli/commands/drive_client.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "transports/drive/login_files.hpp"
#include "transports/ssh/prompts.hpp"

namespace stage::cli {
namespace {

constexpr std::string_view kClientIdEnd = ".apps.googleusercontent.com";

constexpr const char* kWalkThrough =
    R"(stage has no OAuth client of its own, so you make one, once. It is free.

  1. Make a project:        https://console.cloud.google.com/projectcreate
  2. Enable the Drive API:  https://console.cloud.google.com/apis/library/drive.googleapis.com
  3. Name your app:         https://console.cloud.google.com/auth/overview
     With a university or work account, choose the audience "Internal", and go to step 5.
  4. Only if you had to choose "External":
     a. Give a home page, a privacy policy and their domain. A page of your own will do:
                            https://console.cloud.google.com/auth/branding
     b. Press "Publish app", which is grey until then:
                            https://console.cloud.google.com/auth/audience
     Or add yourself there under "Test users". But then your backups stop every week:
     while the app is in Testing, every login expires after seven days.
  5. Create a client:       https://console.cloud.google.com/auth/clients
     Choose the type "{}". Google shows its secret only once, so download
     the JSON file now, and keep it: your other machines need the same client.

Paste the client ID, or type that file's path:)";

/// As a shell would have read it; a file that is dragged onto a terminal comes in quotes.
std::string as_typed(std::string_view line) {
  if (line.size() > 1 && line.front() == line.back() && contains("'\"", line.substr(0, 1)))
    line = line.substr(1, line.size() - 2);
  return line.starts_with("~/") ? environment("HOME") += line.substr(1) : std::string(line);
}

Result<std::string> next_answer(const Cancel& cancel) {
  for (;;) {
    const auto line = ssh::read_line(STDIN_FILENO, cancel);
    if (line.is(ErrorKind::cancelled)) return line.error();
    if (!line)
      return usage_error("no client was given",
                         "follow the steps above, then run stage login --client FILE");
    if (!trimmed(*line).empty()) return as_typed(trimmed(*line));
  }
}

}  // namespace

std::optional<drive::Client> built_in_client() {
  drive::Client client{STAGE_DRIVE_CLIENT_ID, STAGE_DRIVE_CLIENT_SECRET};
  return client.id.empty() ? std::nullopt : std::optional(std::move(client));
}

Result<drive::Client> ask_for_client(bool for_a_device, Context& context) {
  context.console.ask(
      fmt::format(kWalkThrough, for_a_device ? "TVs and Limited Input devices" : "Desktop app"));
  for (;;) {
    STAGE_ASSIGN(const std::string answer, next_answer(context.interrupted));
    if (answer.ends_with(kClientIdEnd) && !contains(answer, "/")) {
      context.console.ask("Paste the client secret:");
      STAGE_ASSIGN(const std::string secret, next_answer(context.interrupted));
      return drive::Client{answer, secret};
    }
    // The error would quote it.
    if (contains(answer, "GOCSPX-") || answer.starts_with('{')) {
      context.console.error(
          "that has the secret; paste the client ID first, or type the file's path");
      continue;
    }
    auto client = drive::read_client(answer);
    if (client) return client;
    context.console.error(client.error().sentence());
  }
}

}  // namespace stage::cli
