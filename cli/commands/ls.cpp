#include "cli/commands/ls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/local_time.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/output/report.hpp"
#include "places/lookup.hpp"
#include "places/tree_listing.hpp"

namespace stage::cli {
namespace {

std::string mode_letters(const Entry& entry) {
  std::string letters(1, "-dl?"[static_cast<std::size_t>(entry.kind)]);
  for (int bit = 8; bit >= 0; --bit) letters += (entry.mode >> bit & 1) != 0 ? "xwr"[bit % 3] : '-';
  for (const auto& [bit, at, marks] :
       {std::tuple{04000, 3, "Ss"}, {02000, 6, "Ss"}, {01000, 9, "Tt"}}) {
    if ((entry.mode & bit) != 0) letters[at] = marks[letters[at] == 'x' ? 1 : 0];
  }
  return letters;
}

class Ls final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "ls",
        .operands = {"PLACE", 1, 1},
        .summary = "list a place",
        .description = "Lists a folder, hidden names included. A host needs only SFTP.",
        .flags = {{"-l,--long", "", "with mode, size and time", &long_},
                  {"-R,--recursive", "", "the whole tree", &recursive_}},
        .examples = {{"stage ls narval:", "the login directory"},
                     {"stage ls -lR narval:scratch/run42", "every file of a run, with details"}}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_ASSIGN(const Place place, read_source(operands[0]));
    STAGE_ASSIGN(Transport* const transport, context.places.open(place));
    STAGE_ASSIGN(const Resolved root,
                 look_up(*transport, place, Presence::required, context.places));
    if (root.entry->kind == Kind::folder) {
      STAGE_TRY(list_entries(*transport, root.path, context));
    } else {
      entries_.emplace_back(*root.entry).name = place.name();
    }
    for (const Entry& entry : entries_) context.console.result(line_for(entry));
    return tally_.exit_code();
  }

  void describe(Json& document) const override {
    document.array("entries");
    for (const Entry& entry : entries_) {
      Json item;
      item.name("path", entry.name)
          .text("type", std::array{"file", "folder", "link",
                                   "special"}[static_cast<std::size_t>(entry.kind)])
          .count("size", entry.stamp.size)
          .text("mode", fmt::format("{:04o}", entry.mode))
          .integer("mtime", entry.stamp.mtime.seconds);
      if (entry.kind == Kind::link) item.name("target", entry.target);
      document.append("entries", item);
    }
    tally_.describe_problems(document);
  }

private:
  Status list_entries(Transport& transport, const std::string& root, Context& context) {
    Report report(context.console, tally_, false);
    const TreeListing listing{
        .recursive = recursive_,
        .on_start = [this] { entries_.clear(); },
        .on_entry = [this](Entry entry) { entries_.push_back(std::move(entry)); }};
    STAGE_TRY(list_tree(transport, root, listing, report, context.interrupted));
    sort_listing(entries_);
    return {};
  }

  [[nodiscard]] std::string line_for(const Entry& entry) const {
    std::string name = printable(entry.name) + (entry.kind == Kind::folder ? "/" : "");
    if (!long_) return name;
    if (entry.kind == Kind::link) name += " -> " + printable(entry.target);
    return fmt::format("{} {:>9} {} {}", mode_letters(entry),
                       entry.kind == Kind::file ? format_bytes(entry.stamp.size) : "-",
                       local_text(entry.stamp.mtime.seconds), name);
  }

  bool long_ = false;
  bool recursive_ = false;
  /// Each named by its path below the place.
  Listing entries_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_ls() { return std::make_unique<Ls>(); }

}  // namespace stage::cli
