#include "cli/syntax/invocation.hpp"

#include <fmt/format.h>

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "cli/commands/table.hpp"
#include "cli/syntax/arguments.hpp"

namespace stage::cli {

Status Invocation::choose(const std::string& name, CommonFlags& common) {
  for (std::unique_ptr<Command>& candidate : all_commands()) {
    syntax = candidate->syntax();
    if (syntax.name != name) continue;
    command = std::move(candidate);
    flags = common.flags();
    flags.insert(flags.end(), syntax.flags.begin(), syntax.flags.end());
    return {};
  }
  std::vector<std::string> names;
  for (const Syntax& known : all_syntaxes()) names.push_back(known.name);
  return usage_error("there is no command " + printable(name),
                     is_among(name, "copy cp sync put get upload download")
                         ? "stage push and stage pull copy files"
                         : suggestion(name, names, "see stage --help"));
}

Status Invocation::parse(std::vector<std::string> words) {
  const std::string see_help = "see stage " + syntax.name + " --help";
  const auto dashes = std::ranges::find(words, "--");
  const Error needs_dashes = usage_error(syntax.name + " takes its command after --", see_help);
  if (syntax.operands.follow_dashes && dashes == words.end()) {
    // For the sake of --help.
    (void)parse_arguments(flags, std::move(words));
    return needs_dashes;
  }
  const auto after_dashes = static_cast<std::size_t>(words.end() - dashes) - 1;
  auto parsed = parse_arguments(flags, std::move(words));
  if (!parsed)
    return usage_error(parsed.error().message,
                       parsed.error().hint.empty() ? see_help : parsed.error().hint);
  operands = std::move(*parsed);
  if (syntax.operands.follow_dashes && operands.size() > after_dashes)
    return usage_error(printable(operands[0]) + " comes before --, and belongs to no flag",
                       "give --in once for each place, and the command after --");
  if (operands.size() >= syntax.operands.least && operands.size() <= syntax.operands.most)
    return {};
  return usage_error(
      fmt::format("{} takes {}, so there are too {} arguments", syntax.name, syntax.operands.shown,
                  operands.size() < syntax.operands.least ? "few" : "many"),
      see_help);
}

const Flag* Invocation::find_flag(std::string_view long_name) const {
  for (const Flag& flag : flags) {
    if (long_name_of(flag) == long_name) return &flag;
  }
  return nullptr;
}

std::string long_name_of(const Flag& flag) { return std::string(split(flag.names, ',').back()); }

bool is_a_setting(const std::string& long_name) {
  return is_among(long_name,
                  "--ssh-config --port --identity --jump --ssh-option --config --ssh "
                  "--compress --timeout --own-files-only --key");
}

std::vector<std::string> values_of(const Flag& flag) {
  if (const auto* many = std::get_if<std::vector<std::string>*>(&flag.target)) return **many;
  if (const auto* on = std::get_if<bool*>(&flag.target))
    return std::vector<std::string>(**on ? 1 : 0);
  const auto& one = *std::get<std::optional<std::string>*>(flag.target);
  return std::vector<std::string>(one ? 1 : 0, one.value_or(""));
}

Status refuse_flags(const std::vector<Flag>& flags, std::string_view but, const std::string& why) {
  const auto given =
      words_for(flags, [but](const std::string& flag) { return !is_among(flag, but); });
  return given.empty() ? Status{} : usage_error(given[0] + ' ' + why);
}

std::vector<std::string> words_for(const std::vector<Flag>& flags,
                                   const std::function<bool(const std::string&)>& wanted) {
  std::vector<std::string> words;
  for (const Flag& flag : flags) {
    if (!wanted(long_name_of(flag))) continue;
    for (std::string& value : values_of(flag)) {
      words.push_back(long_name_of(flag));
      if (!flag.value_name.empty()) words.push_back(std::move(value));
    }
  }
  return words;
}

}  // namespace stage::cli
