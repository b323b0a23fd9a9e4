#include "jobs/attempt.hpp"

#include <fmt/format.h>

#include "base/process.hpp"
#include "base/text.hpp"
#include "jobs/supervised.hpp"

namespace stage::jobs {

namespace {

/// `status` is the exit code of a process that sent no result, or 128 plus its signal.
Attempt without_result(int status, const Messages& printed) {
  std::string message = status > 128 ? fmt::format("it was killed by signal {}", status - 128)
                                     : fmt::format("it exited with {}, and gave no result", status);
  if (!printed.lines().empty()) message += ", after printing: " + printed.lines().back();
  return Attempt::failed({ErrorKind::failed, message});
}

}  // namespace

Attempt Attempt::failed(const Error& cause) {
  Attempt attempt{.code = exit_code_for(cause.kind)};
  attempt.result.errors.add(cause.sentence());
  return attempt;
}

std::string Attempt::cause() const {
  const std::vector<std::string>& errors = result.errors.lines();
  if (errors.empty())
    return result.summary.empty() ? fmt::format("it exited with {}", static_cast<int>(code))
                                  : result.summary;
  // A command that ran to its end has counted its errors in the summary.
  const bool has_counts = code == ExitCode::incomplete && !result.summary.empty();
  return errors.back() + (has_counts ? " (" + result.summary + ')' : "");
}

Attempt attempt_command(const std::vector<std::string>& words, const AttemptOptions& options) {
  Program program{.words = words,
                  .environment = options.environment,
                  .without_terminal = true,
                  .bare = !options.environment.empty()};
  program.words.insert(program.words.begin(), options.program);
  program.environment.insert(program.environment.end(),
                             {std::string(kSupervised) + "=1", "SSH_ASKPASS_REQUIRE=never"});
  std::string encoded;
  Messages printed;
  const auto on_line = [&](std::string_view line, Stream stream) {
    if (stream == Stream::output) {
      encoded += line;
    } else if (!trimmed(line).empty()) {
      options.log(std::string(line));
      printed.add(line);
    }
  };
  bool told_to_stop = false;
  const auto should_stop = [&] {
    told_to_stop = options.should_stop();
    return told_to_stop;
  };
  const auto status = supervise(program, {on_line, should_stop, kSupervisedGrace + 1s});
  if (!status) return Attempt::failed(status.error());

  const auto code = static_cast<ExitCode>(*status);
  const auto result = CommandResult::decode(encoded);
  Attempt attempt =
      result ? Attempt{.code = code, .result = *result} : without_result(*status, printed);
  attempt.stopped = code != ExitCode::done && (told_to_stop || code == ExitCode::interrupted);
  if (attempt.result.link_lost) attempt.code = ExitCode::no_link;
  if (attempt.stopped) attempt.code = ExitCode::interrupted;
  return attempt;
}

}  // namespace stage::jobs
