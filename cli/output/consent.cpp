#include "cli/output/consent.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "transports/ssh/prompts.hpp"

namespace stage::cli {

bool can_ask() { return ::isatty(STDIN_FILENO) == 1; }

Result<bool> ask_yes_or_no(const std::string& question, Context& context) {
  context.console.ask(question + " (yes/no)?");
  const auto answer = ssh::read_line(STDIN_FILENO, context.interrupted);
  if (answer.is(ErrorKind::cancelled)) return answer.error();
  const std::string word = answer ? lowercase(trimmed(*answer)) : "";
  return word == "y" || word == "yes";
}

}  // namespace stage::cli
