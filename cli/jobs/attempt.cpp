#include "cli/jobs/attempt.hpp"

#include <fmt/format.h>

#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/drives.hpp"
#include "cli/signals.hpp"
#include "transports/ssh/openssh_connection.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kMostErrorsKept = 10;
constexpr std::size_t kLongestLineKept = 1000;

}  // namespace

std::string Attempt::cause() const {
  if (exit_code > 128 && exit_code != static_cast<int>(ExitCode::interrupted))
    return fmt::format("it was killed by signal {}", exit_code - 128);
  if (errors.empty())
    return last_output.empty() ? fmt::format("it exited with {}", exit_code) : last_output;
  // Exit 1 ends in a summary; any other, in the error itself.
  return errors.back() + (exit_code == 1 && !last_output.empty() ? " (" + last_output + ')' : "");
}

Attempt attempt_command(const std::vector<std::string>& words, const AttemptOptions& options) {
  Program program{words, options.environment, true, !options.environment.empty()};
  program.words.insert(program.words.begin(), options.program);
  program.environment.insert(program.environment.end(),
                             {std::string(kSupervised) + "=1", "SSH_ASKPASS_REQUIRE=never"});
  Attempt attempt;
  const auto on_line = [&](std::string_view line, bool is_error) {
    if (trimmed(line).empty()) return;
    options.log(std::string(line));
    if (is_error && line.starts_with("stage: ")) line.remove_prefix(7);
    if (is_error && attempt.errors.size() == kMostErrorsKept) attempt.errors.pop_back();
    (is_error ? attempt.errors.emplace_back() : attempt.last_output) =
        printable(line.substr(0, kLongestLineKept));
  };
  const auto should_stop = [&] { return attempt.stopped = options.should_stop(); };
  const auto code = supervise(program, {on_line, should_stop, kSupervisedGrace + 1s});
  if (!code) return {.exit_code = 1, .errors = {code.error().message}};
  attempt.may_pass = *code == kPassingFailure;
  attempt.exit_code = attempt.may_pass ? static_cast<int>(ExitCode::no_link) : *code;
  attempt.stopped =
      *code != 0 && (attempt.stopped || *code == static_cast<int>(ExitCode::interrupted));
  return attempt;
}

Result<std::vector<std::string>> unconnected_hosts(const JobLine& line) {
  STAGE_ASSIGN(const Config config, load_config(line.common().config));
  std::vector<std::string> unconnected;
  bool any = false;
  for (const std::string& host : line.remotes()) {
    if (find_drive(config, host) != nullptr) continue;
    STAGE_ASSIGN(const auto settings,
                 ssh::Settings::resolve(host, line.common().ssh_config.value_or("")));
    // A host without a ControlPath is one that a key alone opens.
    if (!settings.enabled("controlpath")) continue;
    any = true;
    if (!ssh::master_is_open(settings)) unconnected.push_back(host);
  }
  if (any) return unconnected;
  return usage_error(
      "--when-connected waits for a ControlMaster, and no host of this job has a ControlPath",
      "give it ControlMaster auto, a ControlPath and ControlPersist 10m in ~/.ssh/config");
}

}  // namespace stage::cli
