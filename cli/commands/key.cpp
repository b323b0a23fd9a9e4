#include "cli/commands/key.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/output/report.hpp"
#include "cli/syntax/actions.hpp"
#include "places/lookup.hpp"
#include "sync/upkeep/key_changes.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kLongestKeyName = 64;

/// As it was typed, or in a file of that name.
Result<age::Recipient> read_public_key(const std::string& typed) {
  const auto file = read_file(typed, 64 * kKiB);
  std::string_view text = typed;
  for (const std::string_view line : saved_lines(file ? std::string_view(*file) : "")) {
    if (!trimmed(line).empty() && !trimmed(line).starts_with('#')) text = line;
  }
  const auto key = age::Recipient::parse(text);
  return key ? key : key.error().within("cannot add " + (file ? printable(typed) : "that key"));
}

/// The whole of a public key would let whoever holds the store write to its owner.
std::string name_for(const age::Recipient& key) { return key.text().substr(0, 12); }

class Key final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "key",
        .operands = {"ACTION BACKUP [KEY] [NAME]",
                     2,
                     4,
                     {"list", "add", "remove", "job", "forget"}},
        .summary = "say who can open an encrypted backup",
        .description =
            "add lets in a colleague's public KEY, under a NAME, or sets the passphrase if KEY is "
            "the word passphrase. remove takes a NAME, and list shows them. job prints the lesser "
            "key with which another machine can add to the backup, but read no content. forget "
            "drops what this machine remembers of that place, so that it accepts an older or "
            "another backup there.",
        .examples = {{"stage key add --key key.txt drive:Backups/results ana.pub ana",
                      "Ana can now open it with her own key"},
                     {"stage key job drive:Backups/results > job.txt",
                      "on the cluster, give that once to stage backup --key"},
                     {"stage key list drive:Backups/results", "who can get in"}},
        .as_job = {.allowed = false}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    const std::string& action = operands[0];
    STAGE_TRY(require_action(syntax(), action));
    const std::span<const std::string> rest = std::span(operands).subspan(2);
    const std::size_t most = action == "add" ? 2 : action == "remove" ? 1 : 0;
    if (rest.size() > most || (rest.empty() && most > 0))
      return usage_error(
          fmt::format("key {} takes BACKUP{}", action,
                      most == 2   ? ", and then a public key and a name, or the word passphrase"
                      : most == 1 ? " and a name"
                                  : " alone"),
          "see stage key --help");
    STAGE_ASSIGN(
        const OpenFolder folder,
        open_folder(operands[1], action == "forget" ? Presence::optional : Presence::required,
                    context.places));
    const backup::BackupFolder backup = folder.as_backup();
    if (action != "forget") STAGE_TRY(require_encrypted(backup, context.interrupted));
    STAGE_TRY(action == "forget"   ? forget(backup, context.console)
              : action == "job"    ? print_job_key(backup, context)
              : action == "list"   ? list(backup, context)
              : action == "remove" ? remove(backup, rest[0], context)
                                   : add(backup, rest, context));
    return ExitCode::done;
  }

  void describe(Json& document) const override {
    document.text("public_key", public_key_).text("job_key", job_key_).array("keys");
    for (const std::string& name : names_) document.append("keys", Json().text("name", name));
  }

private:
  static Status forget(const backup::BackupFolder& backup, Console& console) {
    const Status removed = backup.place.remove_pin();
    if (!removed && !removed.is(ErrorKind::not_found))
      return removed.error().within("cannot forget it");
    console.say(removed ? "This machine now accepts whatever is at " + backup.shown +
                              ". If that is nothing, the next backup there is in the clear, unless "
                              "it has --encrypt."
                        : "This machine knew of no encrypted backup at " + backup.shown + '.');
    return {};
  }

  Status print_job_key(const backup::BackupFolder& backup, Context& context) {
    job_key_ = backup.place.keys()->job.text();
    if (!context.flags.output.json) context.console.raw(*job_key_);
    return {};
  }

  Status list(const backup::BackupFolder& backup, Context& context) {
    const auto keys = backup.place.keys();
    public_key_ = keys->job.recipient.text();
    STAGE_ASSIGN(const auto ways,
                 backup::read_ways_in(backup.place.place(), backup.root.path, context.interrupted));
    context.console.result(
        fmt::format("The backup key's public half is {}. Its secret half is {}.", *public_key_,
                    keys->job.has_no_key_file ? "only in the backup" : "in your key file"));
    if (!ways.empty()) context.console.say("These open the backup:");
    for (const auto& [name, way] : ways) context.console.result(names_.emplace_back(name));
    return {};
  }

  Status add(const backup::BackupFolder& backup, std::span<const std::string> words,
             Context& context) {
    std::string name(backup::kPassphraseName);
    std::optional<age::Recipient> colleague;
    if (words.size() > 1 || lowercase(words[0]) != name) {
      const bool name_is_first = words.size() > 1 && read_public_key(words[1]);
      STAGE_ASSIGN(colleague, read_public_key(words[name_is_first ? 1 : 0]));
      name = words.size() > 1 ? lowercase(words[name_is_first ? 0 : 1]) : name_for(*colleague);
      if (!is_one_word(name) || name.size() > kLongestKeyName || name == backup::kPassphraseName)
        return usage_error(
            fmt::format("a key's name has up to {} letters, digits, - and _, and is "
                        "not passphrase",
                        kLongestKeyName));
    }
    Report report(context.console, tally_, false);
    STAGE_TRY(add_way_in(backup, name, colleague, report, context.interrupted));
    names_.push_back(name);
    context.console.say(colleague ? fmt::format("{} can now open {}.", name, backup.shown)
                                  : fmt::format("That passphrase now opens {}.", backup.shown),
                        Colour::green);
    return {};
  }

  Status remove(const backup::BackupFolder& backup, const std::string& typed, Context& context) {
    const auto key = age::Recipient::parse(typed);
    const std::string name = key ? name_for(*key) : lowercase(typed);
    Report report(context.console, tally_, false);
    STAGE_TRY(remove_way_in(backup, name, report, context.interrupted));
    names_.push_back(name);
    context.console.say(fmt::format(
        "Removed {}. Whoever got in by it may have kept the backup key, which also opens what is "
        "added later; only a new backup shuts them out.",
        name));
    return {};
  }

  std::optional<std::string> public_key_;
  std::optional<std::string> job_key_;
  std::vector<std::string> names_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_key() { return std::make_unique<Key>(); }

}  // namespace stage::cli
