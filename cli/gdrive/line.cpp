#include "cli/gdrive/line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/gdrive/account.hpp"
#include "cli/gdrive/documents.hpp"
#include "cli/gdrive/download.hpp"
#include "cli/gdrive/items.hpp"
#include "cli/gdrive/revisions.hpp"
#include "cli/gdrive/sharing.hpp"
#include "cli/gdrive/sync.hpp"
#include "cli/gdrive/sync_root.hpp"
#include "cli/gdrive/upload.hpp"
#include "cli/output/columns.hpp"

namespace stage::cli::gdrive {
namespace {

constexpr std::string_view kEverywhere =
    "--config --refresh-token --access-token --service-account";

const std::vector<Option>& options() {
  static const std::vector<Option> kOptions{
      {"--config", "-c", "DIR", "gdrive's own folder (~/.gdrive); GDRIVE_CONFIG_DIR outranks it"},
      {"--refresh-token", "", "TOKEN", "log in with this token"},
      {"--access-token", "", "TOKEN", "use this token for as long as it lasts"},
      {"--service-account", "", "FILE", "log in with this key, from gdrive's folder"},
      {"--max", "-m", "N", "no more rows than this"},
      {"--query", "-q", "QUERY",
       "a search in Drive's own language, instead of your untrashed files"},
      {"--order", "", "KEYS", "as Drive's orderBy, such as 'modifiedTime desc'"},
      {"--name-width", "", "N", "shorten names to this width (40); 0 keeps them whole"},
      {"--path-width", "", "N", "shorten paths to this width (60); 0 keeps them whole"},
      {"--absolute", "", "", "whole paths in place of names"},
      {"--no-header", "", "", "leave out the table's first line"},
      {"--bytes", "", "", "exact sizes"},
      {"--parent", "-p", "ID", "the folder to put it in"},
      {"--description", "", "TEXT", "its description on Drive"},
      {"--name", "", "NAME", "its name on Drive"},
      {"--mime", "", "TYPE", "the media type, in place of the usual one"},
      {"--recursive", "-r", "", "take folders too, with all that they hold"},
      {"--share", "", "", "then let anyone with the link read it"},
      {"--delete", "", "", "then remove the original"},
      {"--timeout", "", "N", "seconds that a silent link is waited for, up to 120"},
      {"--chunksize", "", "N", "accepted, and without effect"},
      {"--no-progress", "", "", "no live progress on a terminal"},
      {"--force", "-f", "", "replace a local file; in a sync, allow a mass deletion"},
      {"--skip", "-s", "", "pass over files that exist here"},
      {"--path", "", "DIR", "the folder to save in"},
      {"--stdout", "", "", "print the content instead"},
      {"--role", "", "ROLE", "reader (the default), commenter, writer or owner"},
      {"--type", "", "TYPE", "anyone (the default), user, group or domain"},
      {"--email", "", "ADDRESS", "the user or group"},
      {"--domain", "", "DOMAIN", "the domain"},
      {"--discoverable", "", "", "let searches find it"},
      {"--revoke", "", "", "take back every permission but the owner's"},
      {"--since", "", "TOKEN", "where to start (1)"},
      {"--now", "", "", "print the token for what happens from now on"},
      {"--print-mimes", "", "", "only list the types that it can become"},
      {"--keep-local", "", "", "in a conflict, the local file wins"},
      {"--keep-remote", "", "", "in a conflict, the file on Drive wins"},
      {"--keep-largest", "", "", "in a conflict, the larger file wins"},
      {"--delete-extraneous", "", "", "remove what the source no longer has"},
      {"--dry-run", "", "", "show what would be done, and change nothing"}};
  return kOptions;
}

const Option* find_option(const std::string& word, std::string_view allowed) {
  for (const Option& option : options()) {
    if (!word.empty() && (word == option.name || word == option.letter) &&
        is_among(option.name, allowed))
      return &option;
  }
  return nullptr;
}

/// Moves the `allowed` flags from `words` into the line, and gives the rest.
Result<std::vector<std::string>> take_flags(const std::vector<std::string>& words,
                                            std::string_view allowed, Line& line) {
  std::vector<std::string> rest;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const Option* option = find_option(words[i], allowed);
    if (option == nullptr) {
      rest.push_back(words[i]);
      continue;
    }
    if (!option->value.empty() && ++i == words.size())
      return usage_error(words[i - 1] + " needs a value");
    if (option->value == "N" && !parse_integer<std::int64_t>(words[i]))
      return usage_error(
          fmt::format("{} takes a number, not {}", words[i - 1], printable(words[i])));
    line.flags[std::string(option->name)].push_back(option->value.empty() ? "" : words[i]);
  }
  return rest;
}

Error no_valid_arguments() {
  return usage_error("No valid arguments given, use 'gdrive help' to see available commands");
}

bool starts_with_words(const std::vector<std::string>& words, std::string_view start) {
  const auto wanted = split(start, ' ');
  return words.size() >= wanted.size() && std::equal(wanted.begin(), wanted.end(), words.begin());
}

std::string option_lines(const Verb* verb) {
  Rows rows;
  for (const Option& option : options_of(verb)) {
    rows.push_back(
        {fmt::format("  {:>3} {} {}", option.letter.empty() ? "" : std::string(option.letter) + ',',
                     option.name, option.value),
         std::string(option.help)});
  }
  return rows.empty() ? "" : fmt::format("{}\n", fmt::join(in_columns(rows, 2), "\n"));
}

}  // namespace

const std::vector<Verb>& verbs() {
  static const std::vector<Verb> kVerbs{
      {"list", "", "--max --query --order --name-width --absolute --no-header --bytes",
       "list 30 files, or with -m 0 all", list},
      {"info", "ID", "--bytes", "show all about one item", info},
      {"mkdir", "NAME", "--parent --description", "make a new folder", make_directory},
      {"upload", "PATH",
       "--recursive --parent --name --description --mime --share --delete --timeout --chunksize "
       "--no-progress",
       "send a file or folder as a new one", upload},
      {"upload -", "NAME",
       "--parent --description --mime --share --timeout --chunksize --no-progress",
       "send standard input as a new file", upload_input},
      {"update", "ID PATH",
       "--parent --name --description --mime --timeout --chunksize --no-progress",
       "give a file new content", update},
      {"download", "ID",
       "--force --skip --recursive --path --delete --stdout --timeout --no-progress",
       "fetch a file or folder", download},
      {"download query", "QUERY", "--force --skip --recursive --path --no-progress",
       "fetch all that a search finds", download_matches},
      {"delete", "ID", "--recursive", "remove an item for good", erase},
      {"share", "ID", "--role --type --email --domain --discoverable --revoke",
       "give others access", share},
      {"share list", "ID", "", "show who has access", list_permissions},
      {"share revoke", "ID PERMISSION", "", "take one permission back", revoke_permission},
      {"sync list", "", "--no-header", "list the synced folders", list_sync_roots},
      {"sync content", "ID", "--order --path-width --no-header --bytes",
       "list all in a synced folder", list_sync_content},
      {"sync upload", "PATH ID",
       "--keep-local --keep-remote --keep-largest --delete-extraneous --force --dry-run --timeout "
       "--chunksize --no-progress",
       "send what is new or changed", sync_upload},
      {"sync download", "ID PATH",
       "--keep-local --keep-remote --keep-largest --delete-extraneous --force --dry-run --timeout "
       "--no-progress",
       "fetch what is new or changed", sync_download},
      {"changes", "", "--max --since --now --name-width --no-header",
       "list one page of Drive's changes", list_changes},
      {"revision list", "ID", "--name-width --no-header --bytes", "list a file's versions",
       list_revisions},
      {"revision download", "ID REVISION", "--force --stdout --path --timeout --no-progress",
       "fetch one version", download_revision},
      {"revision delete", "ID REVISION", "", "remove one version for good", erase_revision},
      {"import", "PATH", "--parent --mime --no-progress", "turn a file into a Google document",
       import_document},
      {"export", "ID", "--force --mime --print-mimes", "save a Google document as a file",
       export_document},
      {"about", "", "--bytes", "show the account and its space", about},
      {"about import", "", "", "list what import can take", about_import},
      {"about export", "", "", "list what export can make", about_export}};
  return kVerbs;
}

std::vector<Option> options_of(const Verb* verb) {
  const std::string_view names = verb == nullptr ? kEverywhere : verb->flags;
  std::vector<Option> found;
  for (const std::string_view name : split(names, ' ')) {
    if (const Option* option = find_option(std::string(name), names)) found.push_back(*option);
  }
  return found;
}

const Verb* find_verb(const std::vector<std::string>& words) {
  const Verb* found = nullptr;
  // "share list" must not be taken for "share" with the id "list".
  for (const Verb& verb : verbs()) {
    if (starts_with_words(words, verb.words) &&
        (found == nullptr || verb.words.size() > found->words.size()))
      found = &verb;
  }
  return found;
}

std::string Line::text(std::string_view flag, const std::string& otherwise) const {
  const auto found = flags.find(flag);
  return found == flags.end() ? otherwise : found->second.back();
}

std::int64_t Line::number(std::string_view flag, std::int64_t otherwise) const {
  return parse_integer<std::int64_t>(text(flag)).value_or(otherwise);
}

Result<Line> parse_line(const std::vector<std::string>& words) {
  Line global;
  STAGE_ASSIGN(const auto own, take_flags(words, kEverywhere, global));
  global.verb = find_verb(own);
  if (global.verb == nullptr) return no_valid_arguments();
  Line line = global;
  const Verb& verb = *line.verb;
  STAGE_ASSIGN(
      line.operands,
      take_flags({own.begin() + std::ssize(split(verb.words, ' ')), own.end()}, verb.flags, line));
  const std::size_t wanted = verb.operands.empty() ? 0 : split(verb.operands, ' ').size();
  // An unset variable in a script must not become a request for something else.
  const auto parents = line.flags.find("--parent");
  const auto has_blank = [](const std::vector<std::string>& values) {
    return std::find(values.begin(), values.end(), "") != values.end();
  };
  if (line.operands.size() != wanted || has_blank(line.operands) ||
      (parents != line.flags.end() && has_blank(parents->second)))
    return no_valid_arguments();
  if (parents != line.flags.end() && parents->second.size() > 1)
    return usage_error("Drive allows an item only one --parent");
  return line;
}

std::vector<std::string> with_same_login(const Line& line, std::vector<std::string> words) {
  for (const auto& [flag, values] : line.flags) {
    if (is_among(flag, kEverywhere)) words.insert(words.end(), {flag, values.back()});
  }
  return words;
}

Result<std::string> help_for(const std::vector<std::string>& words) {
  const std::string asked = fmt::format("{} ", fmt::join(words, " "));
  Rows overview;
  std::string details;
  for (const Verb& verb : verbs()) {
    const std::string usage =
        fmt::format("gdrive {}{}{}{}", verb.words, verb.flags.empty() ? "" : " [FLAGS]",
                    verb.operands.empty() ? "" : " ", verb.operands);
    overview.push_back({"  " + usage, std::string(verb.summary)});
    if ((std::string(verb.words) + ' ').starts_with(asked))
      details += fmt::format("{}\n  {}\n{}\n", usage, verb.summary, option_lines(&verb));
  }
  overview.push_back({"  gdrive version", "show the version"});
  overview.push_back({"  gdrive help [COMMAND]", "show a command's flags"});
  if (details.empty() && !words.empty() && !is_among(words[0], "help version"))
    return no_valid_arguments();
  if (details.empty())
    details = fmt::format(
        "The commands of gdrive 2.1, carried out by stage; also as `stage drive`.\n\n{}\n\n",
        fmt::join(in_columns(overview, 2), "\n"));
  return details + "On every command:\n" + option_lines(nullptr);
}

}  // namespace stage::cli::gdrive
