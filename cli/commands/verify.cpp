#include "cli/commands/verify.hpp"

#include "cli/commands/transfer.hpp"

namespace stage::cli {
namespace {

class Verify final : public TransferCommand {
public:
  Syntax syntax() override {
    return {.name = "verify",
            .operands = {"SRC DEST", 2, 2},
            .summary = "compare the content of both sides",
            .description =
                "Compares the content of every source file with its copy, whatever sizes and times "
                "suggest. A host that allows a shell hashes its own files; otherwise they are read "
                "back. Exits 1 on a difference.",
            .flags = flags_.source_flags(),
            .examples = {{"stage verify dataset/ narval:projects/def-philg/",
                          "checks the push with the same words"},
                         {"stage verify narval:scratch/run42 results/", "checks a pull"}},
            .as_job = {.reads_all = true}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    return run_line(operands, SyncOptions::Mode::verify, context);
  }
};

}  // namespace

std::unique_ptr<Command> make_verify() { return std::make_unique<Verify>(); }

}  // namespace stage::cli
