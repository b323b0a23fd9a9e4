#include "cli/syntax/arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/spelling.hpp"
#include "base/text.hpp"

namespace stage::cli {
namespace {

void add_flag(CLI::App& app, const Flag& flag) {
  if (bool* const* on = std::get_if<bool*>(&flag.target)) {
    app.add_flag(flag.names, **on);
    return;
  }
  // CLI11's own vectors would split "[a,b]", which is also a pattern.
  const auto take = [target = flag.target](const std::string& value) {
    if (const auto* many = std::get_if<std::vector<std::string>*>(&target))
      return (*many)->push_back(value);
    *std::get<std::optional<std::string>*>(target) = value;
  };
  app.add_option(flag.names)
      ->expected(1)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->each(take);
}

/// For flags that other commands and programs have, where the nearest spelling would mislead.
std::string advice_for(const std::string& name) {
  if (name[1] != '-' && name.find_first_of("ar") != std::string::npos)
    return "folders, times, modes and links are always copied, so leave out -a and -r; progress "
           "and resuming need no -P";
  static constexpr std::pair<std::string_view, const char*> kAdvice[] = {
      {"-P -e --rsh", "give ssh's own -p PORT, -i FILE, -J HOST or -o OPTION"},
      {"--include-from --filter",
       "give --exclude-from a file with lines such as `+ *.pt` and `- *.log`"},
      {"--progress --partial", "leave it out, as progress and resuming are always on"},
      {"--remove-source-files", "that is stage push --move"},
      {"--link-dest --backup-dir", "to keep old versions, use stage backup"},
      {"--saved-in", "it belongs to rm; du and expiring take --backup"},
      {"--when-connected --notify --heartbeat",
       "it belongs to stage schedule add, and goes before the --"},
      {"--full-access", "run stage login --full-access first"}};
  for (const auto& [names, advice] : kAdvice) {
    if (is_among(name, names)) return advice;
  }
  return "";
}

}  // namespace

Result<std::vector<std::string>> parse_arguments(const std::vector<Flag>& flags,
                                                 std::vector<std::string> words) {
  const auto dashes = std::find(words.begin(), words.end(), "--");
  const std::vector<std::string> literal(dashes == words.end() ? dashes : dashes + 1, words.end());
  words.erase(dashes, words.end());

  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<std::string> known;
  for (const Flag& flag : flags) {
    add_flag(app, flag);
    for (const std::string_view name : split(flag.names, ',')) known.emplace_back(name);
  }
  std::reverse(words.begin(), words.end());
  try {
    app.parse(words);
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string text = error.what();
    return usage_error(printable(text.substr(0, text.find(':'))) + " needs a value");
  } catch (const CLI::Error& error) {
    return usage_error(printable(error.what()));
  }
  for (const CLI::Option* given : app.parse_order()) {
    const auto is_it = [given](const Flag& flag) { return flag.names == given->get_name(); };
    const auto flag = std::ranges::find_if(flags, is_it);
    if (flag != flags.end() && flag->order != nullptr) flag->order->push_back(flag->names);
  }
  std::vector<std::string> operands = app.remaining();
  for (const std::string& word : operands) {
    if (word.size() < 2 || !word.starts_with('-')) continue;
    // Its value may be a secret.
    const std::string name = word.substr(0, word.find('='));
    const std::string advice = advice_for(name);
    return usage_error("there is no flag " + printable(name),
                       advice.empty() ? suggestion(name, known, "") : advice);
  }
  operands.insert(operands.end(), literal.begin(), literal.end());
  return operands;
}

const Flag* find_flag_with_value(const std::vector<Flag>& flags, const std::string& word) {
  const auto found = std::find_if(flags.begin(), flags.end(), [&](const Flag& flag) {
    return !flag.value_name.empty() && contains(',' + flag.names + ',', ',' + word + ',');
  });
  return found == flags.end() ? nullptr : &*found;
}

std::vector<std::string>::const_iterator find_command_name(const std::vector<Flag>& common_flags,
                                                           const std::vector<std::string>& words) {
  auto word = words.begin();
  while (word != words.end() && word->starts_with('-')) {
    const bool has_value = find_flag_with_value(common_flags, *word) != nullptr;
    ++word;
    if (has_value && word != words.end()) ++word;
  }
  return word;
}

std::optional<std::string> take_command_name(const std::vector<Flag>& common_flags,
                                             std::vector<std::string>& words) {
  const auto found = find_command_name(common_flags, words);
  if (found == words.end()) return std::nullopt;
  std::string name = *found;
  words.erase(found);
  return name;
}

}  // namespace stage::cli
