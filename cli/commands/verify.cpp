#include "cli/commands/verify.hpp"

#include "cli/commands/transfer.hpp"
#include "cli/syntax/invocation.hpp"
#include "places/lookup.hpp"
#include "sync/sums/check_sums.hpp"

namespace stage::cli {
namespace {

class Verify final : public TransferCommand {
public:
  Syntax syntax() override {
    std::vector<Flag> flags = flags_.source_flags();
    flags.push_back({"--sums", "LIST",
                     "hold one PLACE against a list of checksums, in the layout of sha256sum, "
                     "md5sum, BSD or BagIt",
                     &flags_.sums});
    return {.name = "verify",
            .operands = {"SRC DEST | PLACE", 1, 2},
            .summary = "compare the content of both sides",
            .description =
                "Compares the content of every source file with its copy, whatever sizes and times "
                "suggest. A host that allows a shell hashes its own files; otherwise they are read "
                "back. Exits 1 on a difference. With --sums it needs no source, and names what is "
                "missing, extra or different.",
            .flags = std::move(flags),
            .examples = {{"stage verify dataset/ narval:projects/def-philg/",
                          "checks the push with the same words"},
                         {"stage verify narval:scratch/run42 results/", "checks a pull"},
                         {"stage verify --sums MD5SUMS narval:scratch/imagenet",
                          "against the provider's list"}},
            .as_job = {.reads_all = true}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    if (operands.size() != (flags_.sums ? 1 : 2))
      return usage_error("verify takes SRC DEST, or --sums LIST and one PLACE",
                         "see stage verify --help");
    if (!flags_.sums) return run_line(operands, SyncOptions::Mode::verify, context);
    STAGE_TRY(refuse_flags(flags_.source_flags(),
                           "--include --exclude --exclude-from --bwlimit --unpack",
                           "cannot go with --sums"));
    SyncOptions& options = flags_.options;
    options.mode = SyncOptions::Mode::verify;
    STAGE_TRY(flags_.read(context.config()));
    STAGE_ASSIGN(const OpenPath top, open_path(operands[0], "", context.places));
    {
      Report report(context.console, tally_, false);
      STAGE_TRY(check_sums(*options.sums,
                           {*top.transport, top.root, top.container, std::nullopt,
                            options.filter.flags, options.bytes_per_second},
                           report, context.interrupted));
    }
    return conclude({}, context.console);
  }
};

}  // namespace

std::unique_ptr<Command> make_verify() { return std::make_unique<Verify>(); }

}  // namespace stage::cli
