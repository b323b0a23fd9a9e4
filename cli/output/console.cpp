#include "cli/output/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/machine.hpp"
#include "base/text.hpp"

namespace stage::cli {
namespace {

constexpr const char* kClearLine = "\r\033[K";

bool is_terminal(std::FILE* stream) {
  static const bool capable = environment("TERM") != "dumb";
  static const bool out = ::isatty(STDOUT_FILENO) != 0;
  static const bool err = ::isatty(STDERR_FILENO) != 0;
  return capable && (stream == stdout ? out : err);
}

std::size_t columns_of(int fd) {
  winsize size{};
  return ::ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// Names go through printable() where they are put into a sentence. This is for one that did not.
std::string without_escapes(const std::string& text) {
  const auto drives_a_terminal = [&text](const char& c) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_c1 = &c != text.data() && (&c)[-1] == '\xc2' && byte < 0xa0;
    return (byte < 0x20 && c != '\n' && c != '\t') || is_c1;
  };
  return std::ranges::any_of(text, drives_a_terminal) ? printable(text) : text;
}

std::string painted(std::FILE* stream, const std::string& text, Colour colour) {
  if (colour == Colour::none || !is_terminal(stream) || !environment("NO_COLOR").empty())
    return text;
  return fmt::format("\033[3{}m{}\033[0m", static_cast<int>(colour), text);
}

}  // namespace

void Console::print(std::FILE* stream, const std::string& lead, Colour colour,
                    const std::string& rest) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(status_shown_, false)) std::fputs(kClearLine, stderr);
  // Where both streams go to one file, lines must keep their order.
  if (stream == stderr) std::fflush(stdout);
  const std::string line =
      painted(stream, without_escapes(lead), colour) + without_escapes(rest) + '\n';
  std::fwrite(line.data(), 1, line.size(), stream);
}

void Console::result(const std::string& line, Colour colour) {
  log_.info(line);
  if (!options_.json) print(stdout, line, colour, "");
  const std::lock_guard lock(mutex_);
  recorded_.summary = line;
}

void Console::say(const std::string& line, Colour colour) {
  if (options_.quiet) return log_.info(line);
  result(line, colour);
  std::fflush(stdout);
}

void Console::detail(const std::string& line) {
  log_.info(line);
  if (options_.verbose) print(options_.json ? stderr : stdout, line, Colour::none, "");
}

void Console::record(jobs::Messages& list, const std::string& text) {
  const std::lock_guard lock(mutex_);
  list.add(text);
}

jobs::CommandResult Console::recorded() {
  const std::lock_guard lock(mutex_);
  return recorded_;
}

void Console::remark(const std::string& text, bool printed) {
  log_.info(text);
  if (printed) print(stderr, "stage:", Colour::yellow, ' ' + text);
}

void Console::error(const std::string& text) {
  record(recorded_.errors, text);
  log_.error(text);
  print(stderr, "stage:", Colour::red, ' ' + text);
}

void Console::warning(const std::string& text) {
  record(recorded_.warnings, text);
  remark(text, /*printed=*/true);
}

void Console::alarm(const std::string& text) {
  record(recorded_.alarms, text);
  remark(text, /*printed=*/true);
}

void Console::standing_alarm(const std::string& text, const std::string& sign) {
  alarm(text);
  const std::lock_guard lock(mutex_);
  recorded_.standing_loss = text;
  recorded_.sign_of_loss = sign;
}

void Console::mild_warning(const std::string& text) {
  record(recorded_.warnings, text);
  remark(text, !options_.quiet);
}

void Console::note(const std::string& text) {
  record(recorded_.notes, text);
  remark(text, !options_.quiet);
}

void Console::firm_note(const std::string& text) {
  record(recorded_.notes, text);
  remark(text, /*printed=*/true);
}

void Console::ask(const std::string& text) {
  print(options_.json ? stderr : stdout, text, Colour::none, "");
  std::fflush(stdout);
}

void Console::exact(const std::string& line) {
  is_terminal(stdout) ? print(stdout, line, Colour::none, "") : raw(line + '\n');
}

void Console::raw(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stdout); }

Status Console::finish() {
  // A reader that has had enough, such as `head`, is no failure.
  if ((std::fflush(stdout) == 0 && std::ferror(stdout) == 0) || errno == EPIPE) return {};
  return error_from_errno(errno == 0 ? EIO : errno).within("cannot write the output");
}

bool Console::is_watched() const {
  return !options_.quiet && !options_.json && ::isatty(STDERR_FILENO) != 0;
}

bool Console::shows_progress() const {
  return !options_.quiet && !hides_progress_ && is_terminal(stderr);
}

std::size_t Console::columns() { return columns_of(STDERR_FILENO); }

std::size_t Console::room_for_results() {
  return ::isatty(STDOUT_FILENO) == 1 ? columns_of(STDOUT_FILENO) - 1 : std::string::npos;
}

void Console::hold_status(bool is_held) {
  status_held_ = is_held;
  status("");
}

void Console::status(const std::string& line) {
  const std::lock_guard lock(mutex_);
  if (line.empty() ? !status_shown_ : status_held_.load()) return;
  status_shown_ = !line.empty();
  std::fputs(('\r' + line + "\033[K").c_str(), stderr);
}

}  // namespace stage::cli
