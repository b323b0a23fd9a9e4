#include "transports/sftp/shell.hpp"

#include "base/text.hpp"

namespace stage::sftp {
namespace {

class Output final : public ChannelListener {
public:
  void on_output(std::string_view bytes) override {
    if ((size_ += bytes.size()) <= Shell::kMostOutput) pieces.push(std::string(bytes));
  }
  void on_end(ChannelEnd /*end*/) override { pieces.close(); }

  Queue<std::string> pieces;

private:
  std::size_t size_ = 0;
};

}  // namespace

// The script travels on stdin, so the account's own shell, which may be csh, reads only this line.
Result<std::string> run_script(Session& session, const std::string& script, bool as_login,
                               Millis patience, const Cancel& cancel) {
  const auto output = std::make_shared<Output>();
  const auto channel =
      session.run_command("sh -c " + shell_quoted(Shell::launcher(as_login)), output);
  channel->send(script);
  channel->end_input();
  std::string text;
  for (const auto deadline = Steady::now() + patience;
       const auto piece = output->pieces.pop(cancel, deadline);)
    text += *piece;
  if (cancel.requested()) return cancelled_error();
  if (!output->pieces.drained()) return Shell::too_slow(patience);
  return text;
}

}  // namespace stage::sftp
