#include "cli/gdrive/drive.hpp"

#include <sys/utsname.h>

#include "base/text.hpp"
#include "cli/gdrive/client.hpp"
#include "cli/gdrive/credentials.hpp"
#include "cli/signals.hpp"

namespace stage::cli {
namespace {

std::string gdrive_version() {
  utsname system{};
  ::uname(&system);
  const std::string machine = system.machine;
  return fmt::format("gdrive: 2.1.1\nGolang: none (stage " STAGE_VERSION ")\nOS/Arch: {}/{}\n",
                     lowercase(system.sysname),
                     machine == "x86_64"    ? "amd64"
                     : machine == "aarch64" ? "arm64"
                                            : machine);
}

class Gdrive final : public Command {
public:
  Syntax syntax() override {
    return {.name = "drive",
            .operands = {"COMMAND...", 0, Operands::kAny},
            .summary = "gdrive's commands; see stage drive help",
            .description =
                "The commands of gdrive 2.1, with its flags, output and exit codes. A link named "
                "gdrive "
                "does the same. stage's own flags go before the word drive.",
            .examples = {{"stage drive help", "lists them"}}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    if (context.flags.output.json) return usage_error("gdrive's commands have no --json");
    const Status status = carry_out(operands, context);
    if (status) return ExitCode::done;
    if (status.is(ErrorKind::cancelled)) return status.error();
    const bool is_usage = status.is(ErrorKind::usage);
    if (is_usage) std::fputs(status.error().sentence().c_str(), stderr);
    context.console.raw((is_usage ? "" : status.error().sentence()) + '\n');
    return lost_the_link(status) && is_supervised() ? static_cast<ExitCode>(kPassingFailure)
                                                    : ExitCode::incomplete;
  }

  void describe(Json& /*document*/) const override {}

private:
  static Status carry_out(const std::vector<std::string>& words, Context& context) {
    if (words.size() == 1 && words[0] == "version") {
      context.console.raw(gdrive_version());
      return {};
    }
    if (!words.empty() && is_among(words[0], "help --help -h")) {
      STAGE_ASSIGN(const std::string help, gdrive::help_for({words.begin() + 1, words.end()}));
      context.console.raw(help);
      return {};
    }
    STAGE_ASSIGN(const gdrive::Line line, gdrive::parse_line(words));
    STAGE_ASSIGN(const auto api, gdrive::log_in(line, context));
    gdrive::Client client(api, context);
    Status status = line.verb->run(line, client);
    if (status.is(Reason::may_be_hidden) && !api->credentials().sees_everything())
      context.console.warning(
          "this login sees only what stage made; stage login --full-access shows it gdrive's "
          "folders too");
    return status;
  }
};

}  // namespace

std::unique_ptr<Command> make_drive() { return std::make_unique<Gdrive>(); }

}  // namespace stage::cli
