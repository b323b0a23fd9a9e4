#include "cli/commands/diff.hpp"

#include "cli/commands/snapshot_diff.hpp"
#include "cli/commands/transfer.hpp"
#include "cli/syntax/invocation.hpp"
#include "cli/transfer/text_diff.hpp"

namespace stage::cli {
namespace {

class Diff final : public TransferCommand {
public:
  Syntax syntax() override {
    std::vector<Flag> flags = flags_.plan_flags();
    for (Flag& flag : snapshots_.flags()) flags.push_back(std::move(flag));
    return {.name = "diff",
            .operands = {"SRC DEST | BACKUP", 1, 2},
            .summary = "show what a push would do, or a backup's changes",
            .description =
                "Shows what a push with the same words would do, and changes nothing. Exits 1 if "
                "there is anything to do. For one file, it also shows the lines that differ. With "
                "a BACKUP alone, it names the files that differ between two snapshots.",
            .flags = std::move(flags),
            .examples = {
                {"stage diff dataset/ narval:projects/def-philg/", "what is new or changed here"},
                {"stage diff --delete dataset narval:scratch/dataset",
                 "and what --delete would remove there"},
                {"stage diff proj/train.py narval:proj/train.py", "the two texts of a conflict"},
                {"stage diff --from 7d drive:Backups/run42", "what has changed in a week"}}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    is_of_snapshots_ = operands.size() == 1;
    if (is_of_snapshots_) {
      STAGE_TRY(refuse_flags(flags_.plan_flags(), "", "is for comparing SRC with DEST"));
      return snapshots_.run(operands[0], context);
    }
    STAGE_TRY(refuse_flags(snapshots_.flags(), "", "takes one BACKUP"));
    STAGE_ASSIGN(const ExitCode code, run_line(operands, SyncOptions::Mode::preview, context));
    return tally_.planned.empty() ? code : ExitCode::incomplete;
  }

  void describe(Json& document) const override {
    if (is_of_snapshots_) return snapshots_.describe(document);
    TransferCommand::describe(document);
    document.array("lines");
    for (const std::string& line : lines_) document.append_text("lines", line);
  }

private:
  Status carry_out(Transfer& transfer, Context& context) override {
    STAGE_TRY(transfer.run());
    if (tally_.files_copied == 0 && tally_.problems.empty()) return {};
    STAGE_ASSIGN(lines_, changed_lines(transfer, context.interrupted));
    for (const std::string& line : lines_) {
      context.console.say(line, line.starts_with('+')   ? Colour::green
                                : line.starts_with('-') ? Colour::red
                                                        : Colour::none);
    }
    return {};
  }

  std::vector<std::string> lines_;
  SnapshotDiff snapshots_;
  bool is_of_snapshots_ = false;
};

}  // namespace

std::unique_ptr<Command> make_diff() { return std::make_unique<Diff>(); }

}  // namespace stage::cli
