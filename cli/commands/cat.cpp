#include "cli/commands/cat.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/output/report.hpp"
#include "cli/syntax/when.hpp"
#include "places/lookup.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/inside/one_file.hpp"

namespace stage::cli {
namespace {

class Cat final : public Command {
public:
  Syntax syntax() override {
    return {.name = "cat",
            .operands = {"PLACE [PATH]", 1, 2},
            .summary = "print a file, also from a backup or shards",
            .description =
                "Writes one file to standard output. From a backup or a set of shards it reads "
                "only that file's bytes, and checks them against their digest. It also gives a "
                "file that was lost or retired.",
            .flags = {at_flag(at_, "the version of that time")},
            .examples = {{"stage cat drive:Backups/run42 metrics.csv", "the newest version"},
                         {"stage cat --at 3d drive:Backups/run42 config.yaml > old.yaml",
                          "as it was three days ago"},
                         {"stage cat narval:packed/imagenet labels.txt", "one member of shards"}},
            .as_job = {.allowed = false}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_ASSIGN(const auto at, when_of(at_, Edge::end, "--at"));
    STAGE_ASSIGN(const OpenPath file,
                 open_path(operands[0], operands.size() > 1 ? operands[1] : "", context.places));
    keeps_content_ = context.flags.output.json;
    const Status outcome = print(file, at, context);
    // A reader that has had enough, such as `head`, is no failure.
    if (has_no_reader_) return ExitCode::done;
    STAGE_TRY(written_);
    STAGE_TRY(outcome);
    return tally_.exit_code();
  }

  void describe(Json& document) const override {
    if (found_) {
      document.name("path", found_->path)
          .count("size", found_->stamp.size)
          .integer("mtime", found_->stamp.mtime.seconds)
          .name("content", content_);
    }
    tally_.describe_problems(document);
  }

private:
  Status print(const OpenPath& file, const std::optional<backup::When>& at, Context& context) {
    // The live line would run through the file's text.
    if (::isatty(STDOUT_FILENO) == 1) context.console.hide_progress();
    Report report(context.console, tally_, false);
    const FileReader reader{[this](const backup::Item& item) { return admit(item); },
                            [this](const std::string& data) { return take(data); }};
    if (file.container && !file.container->part.empty())
      return read_contained(*file.transport, *file.container, at, reader, report,
                            context.interrupted);
    if (file.root.entry->kind != Kind::file)
      return usage_error(file.place.shown() + " is not a file", "give the PATH of one in it");
    if (at) return file.has_no_history("--at");
    STAGE_TRY(admit(backup::Item::from(file.place.name(), *file.root.entry)));
    report.on_phase(Phase::copying, 1, file.root.entry->stamp.size);
    const auto take_and_count = [&](const std::string& data) {
      report.on_bytes(data.size());
      return take(data);
    };
    return read_through(*file.transport,
                        {.path = file.root.path, .seen = *file.root.entry, .may_grow = true},
                        take_and_count, context.interrupted);
  }

  Status admit(const backup::Item& item) {
    if (keeps_content_ && item.stamp.size > kLargestHeldBack)
      return usage_error("--json holds a file of at most " + format_bytes(kLargestHeldBack),
                         "leave it out");
    found_ = item;
    return {};
  }

  bool take(const std::string& data) {
    if (keeps_content_) {
      content_ += data;
      return true;
    }
    const Status written = write_all(STDOUT_FILENO, data);
    has_no_reader_ = !written && errno == EPIPE;
    if (!written) written_ = written.error().within("cannot write the output");
    return static_cast<bool>(written);
  }

  std::optional<std::string> at_;
  bool keeps_content_ = false;
  bool has_no_reader_ = false;
  Status written_;
  std::optional<backup::Item> found_;
  std::string content_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_cat() { return std::make_unique<Cat>(); }

}  // namespace stage::cli
