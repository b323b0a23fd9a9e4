#include "cli/commands/check.hpp"

#include <fmt/format.h>

#include "cli/context.hpp"
#include "cli/output/summary.hpp"
#include "cli/syntax/filter_flags.hpp"
#include "places/lookup.hpp"
#include "sync/backup/acquaintance.hpp"
#include "sync/upkeep/check.hpp"

namespace stage::cli {
namespace {

class Check final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "check",
        .operands = {"BACKUP", 1, 1},
        .summary = "confirm that a backup is whole",
        .description =
            "Confirms that every snapshot can be read and every version is there. Exits 1 if "
            "not; the next backup sends again what the source still has.",
        .flags = {{"--read-data", "",
                   "also read and hash every version, the longest unchecked first", &read_data_},
                  {"--bwlimit", "RATE", "for reading: 500K, 20M", &rate_.bwlimit}},
        .examples = {{"stage check ~/backups/run42", "a quick look"},
                     {"stage check --read-data ~/backups/run42", "every byte"}},
        .as_job = {.reads_all = true}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_ASSIGN(const std::uint64_t rate, rate_.bytes_per_second());
    STAGE_ASSIGN(const OpenFolder backup,
                 open_folder(operands[0], Presence::required, context.places));
    const Status status = [&] {
      Report report(context.console, tally_, false);
      return backup::check({backup.as_backup(), read_data_, rate, context.state().folder}, result_,
                           report, context.interrupted);
    }();
    if (result_.standing)
      backup::Acquaintance(context.state().folder, *backup.transport, backup.root)
          .refresh(*result_.standing);
    const std::string trouble =
        nonzero_counts({{tally_.count(Problem::What::missing), "missing"},
                        {tally_.count(Problem::What::damaged), "damaged"},
                        {tally_.count(Problem::What::failed), "unreadable"}});
    if (!status && read_data_ && result_.bytes_to_read > 0) {
      context.console.say(fmt::format("Read {} of {}{}. The next check goes on from there.",
                                      format_bytes(result_.bytes_read),
                                      format_bytes(result_.bytes_to_read), trouble),
                          Colour::yellow);
    }
    STAGE_TRY(status);
    context.console.say(
        fmt::format("Checked {} and {}{}{}.", counted(result_.snapshots, "snapshot"),
                    counted(result_.versions, "version"),
                    read_data_ ? ", reading " + format_bytes(result_.bytes_read) : "",
                    trouble.empty() ? "; all is there" : trouble),
        trouble.empty() ? Colour::green : Colour::red);
    return tally_.exit_code();
  }

  void describe(Json& document) const override {
    document.count("snapshots_checked", result_.snapshots)
        .count("versions_checked", result_.versions)
        .count("bytes_read", result_.bytes_read)
        .count("bytes_to_read", result_.bytes_to_read);
    tally_.describe_problems(document);
  }

private:
  bool read_data_ = false;
  FilterFlags rate_;
  backup::CheckResult result_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_check() { return std::make_unique<Check>(); }

}  // namespace stage::cli
