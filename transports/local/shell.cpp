#include "transports/local/shell.hpp"

#include "base/process.hpp"

namespace stage::local {

Result<std::string> run_script(const std::string& script, bool as_login, Millis patience,
                               const Cancel& cancel) {
  std::string text;
  const auto deadline = Steady::now() + patience;
  const auto keep_output = [&](std::string_view line, Stream stream) {
    if (stream == Stream::output) (text += line) += '\n';
  };
  const auto should_stop = [&] {
    return cancel.requested() || Steady::now() > deadline || text.size() > Shell::kMostOutput;
  };
  STAGE_TRY(supervise(
      {.words = {"sh", "-c", Shell::launcher(as_login)}, .without_terminal = true},
      {.on_line = keep_output, .should_stop = should_stop, .grace = 0ms, .input = script}));
  if (cancel.requested()) return cancelled_error();
  if (Steady::now() > deadline) return Shell::too_slow(patience);
  return text;
}

}  // namespace stage::local
