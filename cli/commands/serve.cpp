#include "cli/commands/serve.hpp"

namespace stage::cli {
namespace {

class Serve final : public Command {
public:
  Syntax syntax() override {
    return {.name = "serve",
            .summary = "what stage runs on a host after stage install",
            .description =
                "Speaks SFTP on stdin and stdout, with extensions that make stage faster. It opens "
                "no port, and ends when its input does. You never need to start it yourself.",
            .examples = {{"stage serve", "as a stage on another machine starts it"}},
            .as_job = {.allowed = false}};
  }

  Result<ExitCode> run(const std::vector<std::string>& /*operands*/,
                       Context& /*context*/) override {
    return usage_error("stage serve takes no flags, and talks only to another program",
                       "to use it on a host, run stage install HOST on your own machine");
  }

  void describe(Json& /*document*/) const override {}
};

}  // namespace

std::unique_ptr<Command> make_serve() { return std::make_unique<Serve>(); }

}  // namespace stage::cli
