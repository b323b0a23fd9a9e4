#include "cli/commands/diff.hpp"

#include "cli/commands/transfer.hpp"

namespace stage::cli {
namespace {

class Diff final : public TransferCommand {
public:
  Syntax syntax() override {
    return {.name = "diff",
            .operands = {"SRC DEST", 2, 2},
            .summary = "show what a push would do",
            .description =
                "Shows what a push with the same words would do, and changes nothing. Exits 1 if "
                "there is anything to do.",
            .flags = plan_flags(),
            .examples = {
                {"stage diff dataset/ narval:projects/def-philg/", "what is new or changed here"},
                {"stage diff --delete dataset narval:scratch/dataset",
                 "and what --delete would remove there"}}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_ASSIGN(const ExitCode code, transfer(operands, SyncOptions::Mode::preview, context));
    return tally_.planned.empty() ? code : ExitCode::incomplete;
  }
};

}  // namespace

std::unique_ptr<Command> make_diff() { return std::make_unique<Diff>(); }

}  // namespace stage::cli
