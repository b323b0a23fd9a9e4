#include "cli/commands/push.hpp"

#include "cli/commands/transfer.hpp"
#include "cli/output/summary.hpp"
#include "cli/transfer/last_pairs.hpp"
#include "cli/transfer/repeat.hpp"
#include "cli/transfer/watch.hpp"

namespace stage::cli {
namespace {

constexpr const char* kLandingRule =
    " If DEST ends in / or :, each source goes inside it under its own name; otherwise DEST is the "
    "name of the copy. SRC/. means a folder's contents. A run that is stopped continues when you "
    "run it again. Without SRC and DEST, it repeats this folder's last pair and filters.";

/// push and pull are one command under two names, since either takes any place on either side.
class Copy final : public TransferCommand {
public:
  explicit Copy(Syntax words) : words_(std::move(words)) {}

  Syntax syntax() override {
    Syntax syntax = words_;
    syntax.operands = {"SRC... DEST", 0, Operands::kAny};
    syntax.description += kLandingRule;
    syntax.flags = flags_.copy_flags();
    syntax.as_job = {.copies = true};
    return syntax;
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    const auto mode = flags_.dry_run ? SyncOptions::Mode::preview : SyncOptions::Mode::apply;
    if (operands.size() == 1)
      return usage_error(words_.name + " takes SRC... DEST, so there are too few arguments",
                         "see stage " + words_.name + " --help");
    if (!operands.empty() && flags_.all) return usage_error("--all goes without SRC and DEST");
    if (!operands.empty()) return run_line(operands, mode, context);
    flags_.options.mode = mode;
    return conclude(repeat_last_pairs(words_.name, flags_, context, tally_, landings_),
                    context.console);
  }

private:
  Status carry_out(Transfer& transfer, Context& context) override {
    const auto remember = [&] { remember_pair(words_.name, transfer, flags_, context.flags); };
    if (flags_.watch) {
      return watch(transfer, flags_, context, [&] {
        remember();
        print_summary(context.console, tally_, flags_.options, /*finished=*/true);
      });
    }
    Status status = transfer.run();
    // A run that was stopped is the likeliest to be repeated. One that was refused is not.
    if (status || tally_.bytes_sent > 0) remember();
    return status;
  }

  Syntax words_;
};

}  // namespace

std::unique_ptr<Command> make_push() {
  return std::make_unique<Copy>(Syntax{
      .name = "push",
      .summary = "copy what is new or changed to a cluster",
      .description = "Copies what is new or changed.",
      .examples = {
          {"stage push dataset/ narval:projects/def-philg/", "makes projects/def-philg/dataset"},
          {"stage push --watch proj narval:projects/def-philg/", "sends each file as you save it"},
          {"stage push", "in proj: the same as last time"},
          {"stage push --delete --exclude '*.tmp' code narval:code",
           "keeps a copy up to date, and removes what you removed"},
          {"stage push --pack imagenet narval:projects/def-philg/",
           "as a few tar shards, to stay under a quota of files"},
          {"stage push narval:scratch/run42 fir:scratch/",
           "from one cluster to another, through this machine"}}});
}

std::unique_ptr<Command> make_pull() {
  return std::make_unique<Copy>(Syntax{
      .name = "pull",
      .summary = "copy what is new or changed from a cluster",
      .description = "Copies what is new or changed. A file that you edited here is kept.",
      .examples = {
          {"stage pull narval:scratch/run42 results/", "makes results/run42"},
          {"stage pull narval:scratch/run42/last.ckpt .", "one file, into the current folder"},
          {"stage pull 'narval:scratch/run42/slurm-*.out' logs/", "what a wildcard matches there"},
          {"stage pull --exclude '*.ckpt' narval:scratch/run42 run42",
           "everything but the checkpoints"}}});
}

}  // namespace stage::cli
