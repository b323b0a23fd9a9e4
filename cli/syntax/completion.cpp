#include "cli/syntax/completion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "cli/commands/table.hpp"
#include "cli/gdrive/entry.hpp"
#include "cli/gdrive/line.hpp"
#include "cli/syntax/arguments.hpp"
#include "cli/syntax/invocation.hpp"
#include "jobs/files.hpp"

namespace stage::cli {
namespace {

using Words = std::vector<std::string>;

/// "PATTERN" for the fourth operand of "BACKUP DIR [PATTERN...]".
std::string placeholder_at(std::string_view operands, std::size_t index) {
  const auto names = split(operands.substr(0, operands.find(" |")), ' ');
  if (index >= names.size() && !contains(operands, "...")) return "";
  std::string name(names[std::min(index, names.size() - 1)]);
  std::erase_if(name, [](char c) { return c == '[' || c == ']' || c == '.'; });
  return name;
}

std::vector<Flag> gdrive_flags(const gdrive::Verb* verb) {
  std::vector<Flag> flags;
  for (const gdrive::Option& option : gdrive::options_of(verb))
    flags.push_back({fmt::format("{},{}", option.letter, option.name), std::string(option.value),
                     std::string(option.help)});
  return flags;
}

class Completer {
public:
  explicit Completer(std::string typed) : typed_(std::move(typed)) {}

  void after(Words words) {
    if (const auto line = gdrive::recognise("stage", words)) return after_gdrive(line->words);
    std::vector<Flag> flags = common_.flags();
    const std::optional<std::string> name = take_command_name(flags, words);
    if (!name || name == "help") {
      if (!completes_a_flag(flags, words)) offer_commands();
      if (typed_.starts_with("--"))
        offer("--version", "show the version, and those of its libraries");
      return;
    }
    const auto dashes = std::find(words.begin(), words.end(), "--");
    Invocation line;
    if (!line.choose(*name, common_)) return;
    const Operands& wanted = line.syntax.operands;
    // After an action's dashes comes the command of a job.
    if (dashes != words.end() && !wanted.actions.empty()) return after({dashes + 1, words.end()});
    if (completes_a_flag(line.flags, words)) return;
    if (operands_.empty()) {
      for (const std::string& action : wanted.actions) offer(action, "");
    }
    if (operands_ != Words{"list"} || wanted.actions.empty())
      offer_for(placeholder_at(wanted.shown, operands_.size()));
  }

  [[nodiscard]] std::string answer() const { return (files_ ? "files\n" : "words\n") + lines_; }

private:
  void after_gdrive(const Words& words) {
    std::vector<Flag> flags = gdrive_flags(nullptr);
    read_words(flags, words);
    const gdrive::Verb* verb = gdrive::find_verb(operands_);
    if (verb != nullptr) {
      for (Flag& flag : gdrive_flags(verb)) flags.push_back(std::move(flag));
    }
    local_only_ = true;
    if (completes_a_flag(flags, words)) return;
    for (const gdrive::Verb& other : gdrive::verbs()) {
      const auto own = split(other.words, ' ');
      if (own.size() > operands_.size() &&
          std::equal(operands_.begin(), operands_.end(), own.begin()))
        offer(own[operands_.size()], own.size() == operands_.size() + 1 ? other.summary : "");
    }
    if (operands_.empty()) offer("help", "show a command's flags");
    const std::size_t named = verb == nullptr ? 0 : split(verb->words, ' ').size();
    files_ = verb != nullptr && operands_.size() >= named &&
             placeholder_at(verb->operands, operands_.size() - named) == "PATH";
  }

  /// Collects the operands and the flags' values. Gives the flag that still lacks its value.
  const Flag* read_words(const std::vector<Flag>& flags, const Words& words) {
    operands_.clear();
    const Flag* waiting = nullptr;
    for (const std::string& word : words) {
      if (waiting != nullptr) {
        given_[long_name_of(*std::exchange(waiting, nullptr))] = word;
      } else if (!word.starts_with('-')) {
        operands_.push_back(word);
      } else if (const std::size_t equals = word.find('='); equals != std::string::npos) {
        given_[word.substr(0, equals)] = word.substr(equals + 1);
      } else {
        waiting = find_flag_with_value(flags, word);
      }
    }
    return waiting;
  }

  /// Whether the typed word is a flag or a flag's value.
  bool completes_a_flag(const std::vector<Flag>& flags, const Words& words) {
    const Flag* flag = read_words(flags, words);
    if (flag == nullptr && !typed_.starts_with('-')) return false;
    std::string start;
    if (const std::size_t equals = typed_.find('=');
        flag == nullptr && equals != std::string::npos) {
      flag = find_flag_with_value(flags, typed_.substr(0, equals));
      start = typed_.substr(0, equals + 1);
    }
    if (flag == nullptr) {
      for (const Flag& any : flags) offer(long_name_of(any), any.help);
    } else if (flag->choices.empty()) {
      offer_for(flag->value_name);
    } else {
      for (const std::string& choice : flag->choices) offer(start + choice, "");
    }
    return true;
  }

  void offer_commands() {
    for (const Syntax& command : all_syntaxes()) offer(command.name, command.summary);
  }

  void offer_for(const std::string& placeholder) {
    if (contains(placeholder, "|")) {
      for (const std::string_view one : split(placeholder, '|')) offer_for(std::string(one));
      return;
    }
    const bool is_place = is_among(placeholder, "SRC DEST BACKUP DIR PLACE");
    files_ = (is_place && typed_is_local()) || is_among(placeholder, "FILE LIST");
    if (local_only_) return;
    if (is_among(placeholder, "JOB NAME") && (placeholder == "JOB" || !operands_.empty())) {
      for (const std::string& job : jobs::job_files().names()) offer(job, "job");
    }
    if (!is_place && !is_among(placeholder, "HOST DRIVE")) return;
    Access access{.ssh_config = given_file("--ssh-config").value_or("")};
    if (auto loaded = load_config(given_file("--config"))) access.config = std::move(*loaded);
    if (placeholder == "DRIVE") {
      for (const auto& [name, drive] : access.config.drives) offer(name, "Google Drive");
      return;
    }
    const Cancel never;
    const Places places(never, std::move(access));
    for (auto at = places.kinds().rbegin(); at != places.kinds().rend(); ++at) {
      const PlaceKind* kind = at->get();
      const std::string user = kind->is_over_ssh() ? typed_.substr(0, typed_.rfind('@') + 1) : "";
      const char* colon = is_place || !kind->is_over_ssh() ? ":" : "";
      for (const std::string& host : places.names_of(*kind))
        offer(user + host + colon, kind->title());
    }
  }

  [[nodiscard]] bool typed_is_local() const {
    const auto place = parse_place(typed_);
    return typed_.empty() || (place && place->host.empty());
  }

  /// The shell has not expanded it yet.
  [[nodiscard]] std::optional<std::string> given_file(const std::string& flag) const {
    const auto found = given_.find(flag);
    if (found == given_.end()) return std::nullopt;
    return found->second.starts_with("~/") ? home_folder() + found->second.substr(1)
                                           : found->second;
  }

  void offer(std::string_view word, std::string_view meaning) {
    if (word.starts_with(typed_) && offered_.emplace(word).second)
      lines_ += fmt::format("{}\t{}\n", word, meaning);
  }

  const std::string typed_;
  CommonFlags common_;
  Words operands_;
  std::map<std::string, std::string> given_;
  bool local_only_ = false;
  bool files_ = false;
  std::set<std::string> offered_;
  std::string lines_;
};

}  // namespace

std::string completions_for(std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  Completer completer(words.back());
  words.pop_back();
  completer.after(std::move(words));
  return completer.answer();
}

}  // namespace stage::cli
