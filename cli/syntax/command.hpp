#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/exit_code.hpp"
#include "base/json.hpp"

namespace stage::cli {

struct Context;

struct Flag {
  std::string names;       ///< "-n,--dry-run"
  std::string value_name;  ///< Empty for a switch.
  std::string help;
  std::variant<bool*, std::optional<std::string>*, std::vector<std::string>*> target;
  std::vector<std::string> choices;  ///< The values to offer in a shell.
  /// Gets `names` each time that the flag is given. Flags that share it show their order there.
  std::vector<std::string>* order = nullptr;
};

struct Example {
  std::string line;
  std::string meaning;
};

struct Operands {
  static constexpr std::size_t kAny = static_cast<std::size_t>(-1);

  /// Its words also tell a shell what to offer; see completion.cpp.
  std::string shown;
  std::size_t least = 0;
  std::size_t most = 0;
  std::vector<std::string> actions;  ///< What ACTION may be.
  /// They are another program's line, whose flags would be taken for ours without "--" before it.
  bool follow_dashes = false;
};

/// What `schedule` and `run` need to know of a command.
struct JobTraits {
  bool allowed = true;
  bool copies = false;                       ///< From its first places to its last.
  bool backs_up = false;                     ///< Its last place is a backup.
  bool reads_all = false;                    ///< It has no dry run, and takes too long for a trial.
  bool takes_hosts = false;                  ///< Its operands need no colon.
  std::size_t most_places = Operands::kAny;  ///< Any further operands are not places.
};

/// The one definition of a command's line, from which come parsing, help, the man page and
/// completions.
struct Syntax {
  std::string name;
  Operands operands;
  std::string summary;
  std::string description;
  std::vector<Flag> flags;
  std::vector<Example> examples;
  /// It reports on jobs itself, and must work even when the configuration does not.
  bool reports_on_jobs = false;
  JobTraits as_job;
};

class Command {
public:
  virtual ~Command() = default;
  /// The flags' targets point into this object.
  virtual Syntax syntax() = 0;
  virtual Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) = 0;
  /// Adds its own keys to the JSON document, however far run() got, if it ran at all.
  virtual void describe(Json& document) const = 0;
  /// What a run that reached its end prints in place of that document, if anything.
  [[nodiscard]] virtual std::optional<std::string> own_document() const { return std::nullopt; }
};

}  // namespace stage::cli
