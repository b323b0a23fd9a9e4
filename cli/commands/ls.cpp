#include "cli/commands/ls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/output/report.hpp"
#include "cli/syntax/when.hpp"
#include "places/lookup.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/inside/contents.hpp"
#include "sync/scan/tree_listing.hpp"
#include "sync/shards/shard_list.hpp"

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
    return {.name = "ls",
            .operands = {"PLACE", 1, 1},
            .summary = "list a place",
            .description =
                "Lists a folder, hidden names included. A host needs only SFTP. With --at, it "
                "lists the files that a backup or a set of shards holds, packed ones too.",
            .flags = {{"-l,--long", "", "with mode, size and time", &long_},
                      {"-r,-R,--recursive", "", "the whole tree", &recursive_},
                      at_flag(at_, "what a backup held then"),
                      {"--unpack", "", "the same as --at now, for shards", &unpack_}},
            .examples = {{"stage ls narval:", "the login directory"},
                         {"stage ls -lR narval:scratch/run42", "every file of a run, with details"},
                         {"stage ls -l --at 3d drive:Backups/run42/checkpoints",
                          "as they were three days ago"}}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    if (unpack_ && !at_) at_ = "now";
    STAGE_TRY(at_ ? list_inside(operands[0], context) : list_as_it_lies(operands[0], context));
    sort_listing(entries_);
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
  Status list_inside(const std::string& text, Context& context) {
    STAGE_ASSIGN(const auto at, when_of(at_.value_or("now"), Edge::end, "--at"));
    STAGE_ASSIGN(const OpenPath top, open_path(text, "", context.places));
    if (!top.container) return top.has_no_history(unpack_ ? "--unpack" : "--at");
    Report report(context.console, tally_, false);
    STAGE_ASSIGN(const auto items,
                 list_contents(*top.transport, *top.container, at, report, context.interrupted));
    for (const auto& [item, locations] : items.read()) {
      if (item.path.empty() ? item.kind == Kind::folder : !recursive_ && contains(item.path, "/"))
        continue;
      entries_.emplace_back(backup::Archive::entry_for(item)).name =
          item.path.empty() ? top.place.name() : item.path;
    }
    return {};
  }

  Status list_as_it_lies(const std::string& text, Context& context) {
    STAGE_ASSIGN(const Place place, read_source(text));
    STAGE_ASSIGN(Transport* const transport, context.places.open(place));
    STAGE_ASSIGN(const Resolved root,
                 look_up(*transport, place, Presence::optional, context.places));
    // It may be packed away. If not, that says that it does not exist.
    if (!root.entry) return list_inside(text, context);
    if (root.entry->kind != Kind::folder) {
      entries_.emplace_back(*root.entry).name = place.name();
      return {};
    }
    STAGE_TRY(list_folder(*transport, root.path, context));
    const auto has = [this](std::string_view name) {
      return std::ranges::count(entries_, name, &Entry::name) > 0;
    };
    const Change label = Change::inspect(join_path(root.path, backup::kRecipe));
    // An encrypted backup has nothing under its own name.
    if (has(backup::kOwnFolder) && apply_one(*transport, label, context.interrupted)) {
      entries_.clear();
      return list_inside(text, context);
    }
    if (context.console.is_watched() && (has(backup::kOwnFolder) || has(kShardList)))
      context.console.note("to see the files that are packed here too, add --at now");
    return {};
  }

  Status list_folder(Transport& transport, const std::string& path, Context& context) {
    Report report(context.console, tally_, false);
    const TreeListing listing{
        .recursive = recursive_,
        .sizes_suffice = !long_ && !context.flags.output.json,
        .on_start = [this] { entries_.clear(); },
        .on_entry = [this](Entry entry) { entries_.push_back(std::move(entry)); }};
    return list_tree(transport, path, listing, report, context.interrupted);
  }

  [[nodiscard]] std::string line_for(const Entry& entry) const {
    std::string name = printable(entry.name) + (entry.kind == Kind::folder ? "/" : "");
    if (!long_) return name;
    if (entry.kind == Kind::link) name += " -> " + printable(entry.target);
    return fmt::format("{} {:>9} {} {}", mode_letters(entry),
                       entry.kind == Kind::file ? format_bytes(entry.stamp.size) : "-",
                       local_text(entry.stamp.mtime.seconds), name);
  }

  std::optional<std::string> at_;
  bool unpack_ = false;
  bool long_ = false;
  bool recursive_ = false;
  /// Each named by its path below the place.
  Listing entries_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_ls() { return std::make_unique<Ls>(); }

}  // namespace stage::cli
