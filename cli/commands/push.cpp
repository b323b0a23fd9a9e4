#include "cli/commands/push.hpp"

#include "cli/commands/transfer.hpp"

namespace stage::cli {
namespace {

constexpr const char* kLandingRule =
    " If DEST ends in / or :, each source goes inside it under its own name; otherwise DEST is the "
    "name of the copy. SRC/. means a folder's contents. A run that is stopped continues when you "
    "run it again.";

/// push and pull are one command under two names, since either takes any place on either side.
class Copy final : public TransferCommand {
public:
  explicit Copy(Syntax words) : words_(std::move(words)) {}

  Syntax syntax() override {
    Syntax syntax = words_;
    syntax.operands = {"SRC... DEST", 2, Operands::kAny};
    syntax.description += kLandingRule;
    syntax.flags = copy_flags();
    syntax.as_job = {.copies = true};
    return syntax;
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    return transfer(operands, dry_run_ ? SyncOptions::Mode::preview : SyncOptions::Mode::apply,
                    context);
  }

private:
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
      .description = "Copies what is new or changed. A file that you edited here is kept, and "
                     "named as a conflict.",
      .examples = {
          {"stage pull narval:scratch/run42 results/", "makes results/run42"},
          {"stage pull narval:scratch/run42/last.ckpt .", "one file, into the current folder"},
          {"stage pull --exclude '*.ckpt' narval:scratch/run42 run42",
           "everything but the checkpoints"}}});
}

}  // namespace stage::cli
