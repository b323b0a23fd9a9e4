#include "cli/commands/logout.hpp"

#include <unistd.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/output/consent.hpp"
#include "places/drives.hpp"
#include "transports/drive/oauth.hpp"

namespace stage::cli {
namespace {

class Logout final : public Command {
public:
  Syntax syntax() override {
    return {.name = "logout",
            .operands = {"[DRIVE]", 0, 1},
            .summary = "forget the login to Google Drive",
            .description =
                "Removes this machine's token. Your files on Drive stay. The client goes too, and "
                "Google does not show its secret again, so keep your own copy of its file.",
            .flags = {{"--revoke", "",
                       "also cancel it at Google, which logs out your other machines", &revoke_},
                      {"-y,--yes", "", "do not ask first", &yes_}},
            .examples = {{"stage logout", "before you leave a cluster"},
                         {"stage logout --revoke", "if the token may have been copied"}},
            .as_job = {.allowed = false}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_ASSIGN(const drive::Account account, account_named(context.config(), operands));
    if (revoke_) STAGE_TRY(revoke(account, context));
    for (const auto& [name, drive] : context.config().drives) {
      if (!operands.empty() && account_of(drive).path() == account.path())
        context.console.note(name + ": uses this login");
    }
    STAGE_ASSIGN(forgotten_, account.forget());
    context.console.say(revoked_     ? "Logged out, and the token is revoked."
                        : forgotten_ ? "Logged out on this machine."
                                     : "There was no login to forget.");
    return ExitCode::done;
  }

  void describe(Json& document) const override {
    document.flag("forgotten", forgotten_).flag("revoked", revoked_);
  }

private:
  // On failure the token stays, as it is the only means to try again.
  Status revoke(const drive::Account& account, Context& context) {
    const auto login = account.load();
    if (!login)
      return login.error().with_hint("revoke it at https://myaccount.google.com/connections");
    if (login->is_service_account())
      return usage_error("a service account's key cannot be revoked from here",
                         "delete it in Google's console");
    context.console.warning(
        "revoking also logs out your other machines, and every other program "
        "that uses this Google Cloud project; their backups will stop");
    if (!login->sees_everything())
      context.console.warning(
          "a new login may then no longer see your backups, and need --full-access to reach them");
    if (!yes_ && can_ask()) {
      STAGE_ASSIGN(const bool agrees, ask_yes_or_no("Go on", context));
      if (!agrees)
        return Error{ErrorKind::guard, "nothing was revoked, and you are still logged in"};
    }
    http::Client http(context.places.access.timeout_or_usual());
    STAGE_TRY(drive::revoke(http, *login, context.interrupted));
    revoked_ = true;
    return {};
  }

  bool revoke_ = false;
  bool yes_ = false;
  bool forgotten_ = false;
  bool revoked_ = false;
};

}  // namespace

std::unique_ptr<Command> make_logout() { return std::make_unique<Logout>(); }

}  // namespace stage::cli
