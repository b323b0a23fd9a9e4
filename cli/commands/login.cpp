#include "cli/commands/login.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/machine.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/commands/drive_client.hpp"
#include "places/drives.hpp"
#include "transports/drive/items.hpp"
#include "transports/drive/login_files.hpp"
#include "transports/drive/redirect_listener.hpp"

namespace stage::cli {
namespace {

using drive::Credentials;
using drive::Grant;

void open_in_browser(const std::string& url) {
  std::string browser = environment("BROWSER");
  // Over a forwarded display, a cluster's own browser is seldom the one that is wanted.
  const bool at_a_desktop = environment("SSH_CONNECTION").empty() &&
                            !(environment("DISPLAY") + environment("WAYLAND_DISPLAY")).empty();
  if (browser.empty() && at_a_desktop) browser = "xdg-open";
  if (browser.empty()) return;
  (void)run_program(
      {.words = {"sh", "-c", R"("$0" "$1" </dev/null >/dev/null 2>&1 &)", browser, url},
       .without_terminal = true});
}

class Login final : public Command {
public:
  Syntax syntax() override {
    return {.name = "login",
            .operands = {"[DRIVE]", 0, 1},
            .summary = "log in to Google Drive",
            .description =
                "Logs in to Google Drive, also from a machine without a browser, and keeps the "
                "token for later "
                "runs. By default the token reaches only the files that stage makes. DRIVE is a "
                "name from the "
                "configuration, for a second account.",
            .flags = {{"--client", "FILE", "your OAuth client's client_secret.json", &client_},
                      {"--device", "", "enter a short code on another device", &device_},
                      {"--service-account", "FILE", "use this key, for a shared drive",
                       &service_account_},
                      {"--import", "FILE",
                       "take over the login in an rclone.conf, or gdrive's token file", &import_},
                      {"--remote", "NAME", "which of the rclone.conf's remotes", &remote_},
                      {"--full-access", "", "ask for all of Drive", &full_access_}},
            .examples = {{"stage login", "walks you through making a client, the first time"},
                         {"stage login --import ~/.config/rclone/rclone.conf",
                          "if rclone works here already"}},
            .as_job = {.allowed = false}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_TRY(refuse_bad_combinations());
    STAGE_ASSIGN(const drive::Account account, account_named(context.config(), operands));
    const auto earlier = account.load();
    if (earlier.is(ErrorKind::usage)) return earlier.error();
    http::Client http(context.places.access.timeout_or_usual());
    Credentials login;
    STAGE_ASSIGN(const Grant grant,
                 import_ || service_account_
                     ? import_login(login, http, context)
                     : ask_consent(login, earlier ? *earlier : Credentials(), http, context));
    if (!grant.scope.empty()) login.scope = grant.scope;
    if (!contains(login.scope, drive::kFullScope))
      return Error{ErrorKind::login, "access to Drive was not granted",
                   "log in again, and tick the box for Drive"};

    drive::Api api(account, login, context.places.access.timeout_or_usual(), grant.token);
    STAGE_ASSIGN(const AccountQuota quota, drive::account_quota(api, context.interrupted));
    if (!login.is_service_account()) login.email = quota.user;
    STAGE_TRY(account.save(login));
    account.save_token(login, grant.token);
    email_ = login.email;
    scope_ = login.scope;
    context.console.say(
        fmt::format("Logged in as {}, with access to {}.", printable(login.email),
                    login.sees_everything() ? "all of Drive" : "the files that stage makes"),
        Colour::green);
    if (login.is_service_account())
      context.console.note(
          "a service account has no storage of its own, so set shared_drive under [drives.NAME] in "
          "the configuration");
    if (earlier && !earlier->is_service_account() && earlier->client.id != login.client.id &&
        !login.sees_everything())
      context.console.warning(
          "this is another client than before, so what the old one stored may be hidden from it");
    return ExitCode::done;
  }

  void describe(Json& document) const override {
    if (!scope_.empty()) document.text("account", email_).text("scope", scope_);
  }

private:
  [[nodiscard]] Status refuse_bad_combinations() const {
    if ((device_ ? 1 : 0) + (service_account_ ? 1 : 0) + (import_ ? 1 : 0) > 1)
      return usage_error("choose one of --device, --service-account and --import");
    if (service_account_ && client_) return usage_error("a service account needs no --client");
    if (remote_ && !import_) return usage_error("--remote is for --import");
    if (full_access_ && device_)
      return usage_error("Google does not allow --full-access with --device", "leave out --device");
    if (full_access_ && import_)
      return usage_error("an imported login keeps the access that it has");
    return {};
  }

  [[nodiscard]] std::string wanted_scope() const {
    return std::string(full_access_ ? drive::kFullScope : drive::kNarrowScope);
  }

  Result<Grant> import_login(Credentials& login, http::Client& http, Context& context) const {
    if (service_account_) {
      STAGE_ASSIGN(login, drive::read_service_account(*service_account_));
      login.scope = wanted_scope();
      return drive::refresh(http, login, context.interrupted);
    }
    STAGE_ASSIGN(const drive::Imported imported,
                 drive::read_other_login(*import_, remote_.value_or("")));
    login = imported.credentials;
    if (client_) {
      STAGE_ASSIGN(login.client, drive::read_client(*client_));
    }
    if (!login.is_service_account() && login.client.id.empty()) {
      return usage_error(
          printable(*import_) + " does not name the client that its token belongs to",
          "add --client with that client's file; if it was the program's built-in one, "
          "run stage login without --import");
    }
    if (!imported.shared_drive.empty())
      context.console.warning(
          fmt::format("that remote is a shared drive; to use it, put shared_drive = \"{}\" "
                      "under [drives.NAME] in the configuration",
                      printable(imported.shared_drive)));
    if (!imported.root_folder.empty())
      context.console.warning(
          "that remote starts at a folder of its own, and stage's paths start at the top of the "
          "drive");
    return drive::refresh(http, login, context.interrupted);
  }

  Result<drive::Client> choose_client(const Credentials& earlier, Context& context) const {
    if (!client_ && !earlier.client.id.empty()) return earlier.client;
    if (client_) {
      STAGE_ASSIGN(drive::Client client, drive::read_client(*client_));
      context.console.note(
          "while your app is in Testing, a login expires after seven days; "
          "publish it at https://console.cloud.google.com/auth/audience");
      return client;
    }
    // A site's client is for a browser.
    if (const auto client = device_ ? std::nullopt : built_in_client()) return *client;
    return ask_for_client(device_, context);
  }

  Result<Grant> ask_consent(Credentials& login, const Credentials& earlier, http::Client& http,
                            Context& context) const {
    STAGE_ASSIGN(login.client, choose_client(earlier, context));
    login.scope = wanted_scope();
    if (earlier.sees_everything() && !full_access_)
      context.console.warning(
          "the login that this replaces had --full-access, and this one will not");
    const auto show = [&context](const std::string& url, const std::string& code) {
      context.console.ask(fmt::format("On any device, open {} and enter the code {}",
                                      printable(url), printable(code)));
    };
    STAGE_ASSIGN(Grant grant,
                 device_ ? drive::grant_by_device(http, login.client, show, context.interrupted)
                         : grant_by_redirect(login, http, context));
    login.refresh_token = grant.refresh_token;
    if (!login.refresh_token.empty()) return grant;
    return Error{ErrorKind::login, "Google gave no lasting token", "log in again"};
  }

  static Result<Grant> grant_by_redirect(const Credentials& login, http::Client& http,
                                         Context& context) {
    auto listener = drive::RedirectListener::open();
    if (!listener) return listener.error().within("cannot listen for the browser's answer");
    const drive::Consent consent(login.client, login.scope, listener->address());
    context.console.ask(fmt::format(
        "Open this link in a browser, on any machine, and allow access:\n\n  {}\n\n"
        "If that is another machine, the browser ends on a page that cannot be reached.\n"
        "If Google says \"Access blocked\", publish your app or add yourself as a test user.\n"
        "Copy the last page's whole address, and paste it here:",
        consent.url()));
    open_in_browser(consent.url());
    const auto complain = [&context](const Error& error) {
      context.console.error(error.sentence());
    };
    STAGE_ASSIGN(const std::string code,
                 listener->wait_for_code(consent, complain, context.interrupted));
    return consent.redeem(http, code, context.interrupted);
  }

  std::optional<std::string> client_;
  std::optional<std::string> service_account_;
  std::optional<std::string> import_;
  std::optional<std::string> remote_;
  bool device_ = false;
  bool full_access_ = false;
  std::string email_;
  std::string scope_;
};

}  // namespace

std::unique_ptr<Command> make_login() { return std::make_unique<Login>(); }

}  // namespace stage::cli
