#include "transports/sftp/shell.hpp"

#include "base/text.hpp"
#include "transports/sftp/command.hpp"

namespace stage::sftp {

// The script travels on stdin, so the account's own shell, which may be csh, reads only this line.
Result<std::string> run_script(Session& session, const std::string& script, bool as_login,
                               Millis patience, const Cancel& cancel) {
  Command shell(session, "sh -c " + shell_quoted(Shell::launcher(as_login)), script);
  const auto deadline = Steady::now() + patience;
  std::string text;
  for (std::string more; !(more = shell.next_bytes(deadline, cancel)).empty();)
    text.append(more, 0, Shell::kMostOutput - text.size());
  if (cancel.requested()) return cancelled_error();
  if (!shell.has_ended()) return Shell::too_slow(patience);
  return text;
}

}  // namespace stage::sftp
