#include "cli/commands/sums.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/output/report.hpp"
#include "cli/syntax/filter_flags.hpp"
#include "cli/syntax/when.hpp"
#include "places/lookup.hpp"
#include "sync/sums/summed_files.hpp"
#include "transports/local/posix.hpp"

namespace stage::cli {
namespace {

class Sums final : public Command {
public:
  Syntax syntax() override {
    std::vector<Flag> flags{{"--md5", "", "MD5 in place of SHA-256, for md5sum -c", &md5_},
                            at_flag(at_, "for a backup, its files of that time")};
    for (Flag& flag : filter_.pattern_and_rate_flags()) flags.push_back(std::move(flag));
    return {.name = "sums",
            .operands = {"PLACE", 1, 1},
            .summary = "write a list of checksums",
            .description =
                "Prints a list that sha256sum -c and stage verify --sums read. For a backup or a "
                "set of shards, it is of the files that they hold. A host that allows a shell "
                "hashes its own files.",
            .flags = std::move(flags),
            .examples = {{"stage sums dataset > SHA256SUMS", "for whoever gets the dataset"},
                         {"stage sums --md5 narval:packed/imagenet > MD5SUMS",
                          "of the files in shards"}},
            .as_job = {.reads_all = true}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_ASSIGN(const auto at, when_of(at_, Edge::end, "--at"));
    STAGE_ASSIGN(const Filter filter, filter_.filter({}));
    STAGE_ASSIGN(const std::uint64_t rate, filter_.bytes_per_second());
    STAGE_ASSIGN(const OpenPath top, open_path(operands[0], "", context.places));
    if (at && !top.container) return top.has_no_history("--at");
    const SummedFiles files{*top.transport, top.root, top.container, at, filter.flags, rate};
    Report report(context.console, tally_, false);
    STAGE_ASSIGN(const auto listed, files.list(report, context.interrupted));

    // With `> dataset/SHA256SUMS`, the list lies among its own files.
    const Result<Entry> output = local::entry_of(STDOUT_FILENO);
    const auto wanted = [&](const backup::Item& item) {
      const bool is_the_output = output && item.stamp == output->stamp && item.stamp.token != 0;
      return item.is_file() && !is_the_output ? std::optional(algorithm()) : std::nullopt;
    };
    const auto write = [&](const backup::Item& item, const std::string& hex) {
      const std::string path = files.name_for(item.path);
      if (context.flags.output.json) return sums_.add({path, hex});
      context.console.exact(format_sum_line(hex, path));
    };
    STAGE_TRY(files.take_sums(listed, wanted, write, report, context.interrupted));
    std::uint64_t links = 0;
    for (const backup::ArchivedItem& file : listed.read()) links += file.item.is_file() ? 0 : 1;
    if (links > 0) context.console.note("the list leaves out " + counted(links, "symbolic link"));
    return tally_.exit_code();
  }

  void describe(Json& document) const override {
    document.text("algorithm", word_for(algorithm())).array("sums");
    for (const auto& [path, hex] : sums_.read())
      document.append("sums", Json().name("path", path).text("sum", hex));
    tally_.describe_problems(document);
  }

private:
  struct Line {
    std::string path;
    std::string hex;
    auto fields() { return std::tie(path, hex); }
  };

  [[nodiscard]] Algorithm algorithm() const { return md5_ ? Algorithm::md5 : Algorithm::sha256; }

  bool md5_ = false;
  std::optional<std::string> at_;
  FilterFlags filter_;
  Spool<Line> sums_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_sums() { return std::make_unique<Sums>(); }

}  // namespace stage::cli
