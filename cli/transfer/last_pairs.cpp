#include "cli/transfer/last_pairs.hpp"

#include <filesystem>

#include "base/folder_items.hpp"
#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/syntax/invocation.hpp"
#include "sync/state/table.hpp"

namespace stage::cli {
namespace {

constexpr std::string_view kPairKind = "stage-pair";
constexpr int kPairVersion = 1;
constexpr std::string_view kFilterFlags = "--exclude --include --exclude-from --bwlimit";
constexpr std::string_view kOneWayFlags =
    "--gitignore --max-size --min-size --newer --older --files-from --from0 --follow-links "
    "--copy-unsafe-links "
    "--hard-links --chmod --times --pack --shard-size --unpack";

constexpr std::array<std::pair<std::string_view, std::vector<std::string> LastPair::*>, 5>
    kListRows{{{"folder", &LastPair::folders},
               {"setting", &LastPair::settings},
               {"filter", &LastPair::filters},
               {"flag", &LastPair::flags},
               {"operand", &LastPair::operands}}};

std::string pairs_folder() { return join_path(state_folder(), "pairs"); }

std::string real_path(const std::string& path) {
  std::error_code unknown;
  return tidy_path(
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, unknown), unknown)
          .string());
}

/// They may be used from another folder, so the files that they name get their full paths.
std::vector<std::string> lasting_words(const std::vector<Flag>& flags,
                                       const std::function<bool(const std::string&)>& wanted) {
  std::vector<std::string> words;
  for (const Flag& flag : flags) {
    for (const std::string& value :
         wanted(long_name_of(flag)) ? values_of(flag) : std::vector<std::string>()) {
      words.push_back(long_name_of(flag));
      const bool is_path = flag.value_name == "FILE" && value != "none" && !value.starts_with('~');
      if (!flag.value_name.empty())
        words.push_back(is_path ? Place{"", "", value}.absolute().path : value);
    }
  }
  return words;
}

/// The local side of each folder that is copied and, for a pull, the folder that was typed.
std::vector<std::string> folders_of(const std::string& command, const Transfer& transfer) {
  std::vector<std::string> folders;
  if (command == "pull" && transfer.destination().host.empty() &&
      transfer.destination().ends_like_a_folder())
    folders.push_back(real_path(transfer.destination().path));
  const Mapping* only = transfer.only_mapping();
  if (only == nullptr || only->source.entry->kind != Kind::folder) return folders;
  const Landing& landing = transfer.landings()[0];
  if ((command == "push" ? landing.source : landing.destination).host.empty())
    folders.push_back((command == "push" ? only->source : only->destination).path);
  return folders;
}

/// Whether its lists are files that can be read again, unlike a pipe.
bool lists_last(const FilterFlags& filter) {
  const auto lasts = [](const std::string& file) {
    std::error_code unknown;
    return std::filesystem::is_regular_file(file, unknown) && !is_within(file, "/dev/fd");
  };
  return (!filter.files_from || lasts(*filter.files_from)) &&
         std::ranges::all_of(filter.patterns.exclude_from, lasts);
}

std::string text_of(const LastPair& pair) {
  std::string text = std::string(kPairKind) + '\t' + std::to_string(kPairVersion) + "\ncommand\t" +
                     pair.command + "\ntyped-in\t" + escape_field(pair.typed_in) + '\n';
  if (pair.is_reversible) text += "reversible\tyes\n";
  for (const auto& [name, list] : kListRows) {
    for (const std::string& value : pair.*list)
      ((text += name) += '\t' + escape_field(value)) += '\n';
  }
  return text;
}

/// Empty if it is damaged.
Result<std::optional<LastPair>> read_pair(const std::string& file) {
  const auto text = read_file(file, 64 * kMiB);
  if (!text || !text->ends_with('\n')) return {std::nullopt};
  const auto lines = split(*text, '\n');
  const Status heading = check_heading(split(lines[0], '\t'), kPairKind, kPairVersion);
  if (heading.is(ErrorKind::usage)) return heading.error().within(printable(file));
  LastPair pair{.file = file};
  for (const std::string_view line : lines) {
    const Row row = split(line, '\t');
    const std::string value = unescape_field(row.back()).value_or("");
    if (row[0] == "command") pair.command = value;
    if (row[0] == "typed-in") pair.typed_in = value;
    pair.is_reversible |= row[0] == "reversible";
    for (const auto& [name, list] : kListRows) {
      if (row[0] == name) (pair.*list).push_back(value);
    }
  }
  return heading && pair.operands.size() >= 2 ? std::optional(std::move(pair)) : std::nullopt;
}

Result<std::vector<LastPair>> all_pairs() {
  std::vector<LastPair> pairs;
  for (const auto& item : items_in(pairs_folder())) {
    if (item.extension() != ".pair") continue;
    STAGE_ASSIGN(auto pair, read_pair(item));
    if (pair) pairs.push_back(std::move(*pair));
  }
  std::ranges::sort(pairs, {}, &LastPair::operands);
  return pairs;
}

LastPair reversed(LastPair pair, const std::string& command) {
  pair.command = command;
  pair.flags.clear();
  std::swap(pair.operands[0], pair.operands[1]);
  return pair;
}

}  // namespace

std::vector<std::string> LastPair::words() const {
  std::vector<std::string> all;
  for (const auto* part : {&settings, &filters, &flags, &operands})
    all.insert(all.end(), part->begin(), part->end());
  return all;
}

void remember_pair(const std::string& command, const Transfer& transfer, TransferFlags& flags,
                   const CommonFlags& common) {
  const Mapping* only = transfer.only_mapping();
  const bool is_one_folder = only != nullptr && only->source.entry->kind == Kind::folder;
  const bool is_of_a_few = (only != nullptr && !is_one_folder) || flags.filter.files_from;
  const bool settles_a_conflict = is_of_a_few && flags.options.rules.overwrite;
  if (flags.dry_run || flags.partition || settles_a_conflict || !lists_last(flags.filter)) return;
  const auto among = [](std::string_view names) {
    return [names](const std::string& name) { return is_among(name, names); };
  };
  CommonFlags settings = common;
  LastPair pair{.command = command,
                .typed_in = real_path("."),
                .folders = folders_of(command, transfer),
                .settings = lasting_words(settings.flags(), is_a_setting),
                .filters = lasting_words(flags.copy_flags(), among(kFilterFlags)),
                .flags = lasting_words(flags.copy_flags(), among(kOneWayFlags))};
  // One folder and its copy are one pair, however they were spelled.
  std::string key = command;
  if (is_one_folder) {
    const MappingGroup& group = transfer.found().groups[0];
    for (const Place* side : {&group.landings[0].source, &group.landings[0].destination}) {
      const Place place = side->absolute();
      pair.operands.push_back(place.host.empty() ? tidy_path(place.path) : place.text());
    }
    pair.is_reversible = !flags.options.pack && !flags.options.unpack;
    key += '\0' + group.source->identity() + only->source.path + '\0' +
           group.destination->identity() + only->destination.path;
  } else {
    for (const Place& source : transfer.sources())
      pair.operands.push_back(source.absolute().text());
    pair.operands.push_back(transfer.destination().absolute().text());
    for (const std::string& operand : pair.operands) key += '\0' + operand;
  }
  const std::string file = join_path(pairs_folder(), Digest::of(key).hex() + ".pair");
  const std::string text = text_of(pair);
  if (const auto stored = read_file(file, text.size()); !stored || *stored != text)
    (void)replace_private_file(file, text);
}

Result<std::vector<LastPair>> pairs_for(const std::string& command) {
  STAGE_ASSIGN(const std::vector<LastPair> pairs, all_pairs());
  const std::string here = real_path(".");
  for (std::string_view folder = here;; folder = parent_of(folder)) {
    std::vector<LastPair> own;
    std::vector<LastPair> typed_here;
    std::vector<LastPair> other_way;
    for (const LastPair& pair : pairs) {
      const bool belongs = std::ranges::count(pair.folders, folder) > 0;
      if (pair.command == command && belongs && (folder == here || pair.is_reversible))
        own.push_back(pair);
      if (pair.command == command && pair.typed_in == here) typed_here.push_back(pair);
      if (pair.command != command && pair.is_reversible && belongs && pair.folders.back() == folder)
        other_way.push_back(reversed(pair, command));
    }
    for (auto* found : {&own, &typed_here, &other_way}) {
      if (!found->empty()) return std::move(*found);
    }
    if (folder.size() <= 1) return own;
  }
}

}  // namespace stage::cli
