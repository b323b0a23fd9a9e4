#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "base/log_file.hpp"
#include "jobs/command_result.hpp"

namespace stage::cli {

enum class Colour { none, red, green, yellow };

/// Everything that reaches the terminal, stdout or the log file. Safe from any thread.
class Console {
public:
  struct Options {
    bool json = false;
    bool quiet = false;
    bool verbose = false;
  };

  void configure(Options options) { options_ = options; }
  /// Stdout is another program's, as it is the document's under --json.
  void leave_stdout_alone() { options_.json = true; }
  void hide_progress() { hides_progress_ = true; }
  Status open_log(const std::string& path) { return log_.open(path); }

  /// What the command is for, such as a listing: on stdout unless that is for JSON.
  void result(const std::string& line, Colour colour = Colour::none);
  /// Like result(), but not with -q.
  void say(const std::string& line, Colour colour = Colour::none);
  /// With -v.
  void detail(const std::string& line);
  [[nodiscard]] bool is_quiet() const { return options_.quiet; }
  [[nodiscard]] bool wants_detail() const { return options_.verbose || log_.is_open(); }

  // These go to stderr, as "stage: ...".
  void error(const std::string& text);
  /// A scheduled job that succeeds still tells its user of these.
  void warning(const std::string& text);
  /// Like warning(), but a scheduled job fails for it.
  void alarm(const std::string& text);
  /// An alarm that `stage status` shows for as long as the file `sign` is there.
  void standing_alarm(const std::string& text, const std::string& sign);
  /// Like warning(), but not printed with -q.
  void mild_warning(const std::string& text);
  /// No cause for a job to alert anyone, and not printed with -q.
  void note(const std::string& text);
  /// Like note(), but printed with -q too.
  void firm_note(const std::string& text);

  /// What the user must read to go on: never left out, never logged, and on stderr under --json.
  void ask(const std::string& text);
  /// A line for another program to read. Only a terminal gets its control characters escaped.
  void exact(const std::string& line);
  /// Exactly `text`, on stdout, whatever the options.
  void raw(const std::string& text);
  /// For an error that was printed by other means.
  void record_error(const std::string& text) { record(recorded_.errors, text); }
  /// Fails if stdout did not take everything.
  Status finish();
  /// What has been said, for the job that started this process.
  [[nodiscard]] jobs::CommandResult recorded();

  /// Whether a person is reading along.
  [[nodiscard]] bool is_watched() const;
  [[nodiscard]] bool shows_progress() const;
  [[nodiscard]] static std::size_t columns();
  /// The widest that a line of a table should be. A file or a pipe sets no limit.
  [[nodiscard]] static std::size_t room_for_results();
  /// Replaces the line at the foot of the terminal. Empty removes it.
  void status(const std::string& line);
  /// Keeps that line away, while the user is asked something.
  void hold_status(bool is_held);

private:
  void print(std::FILE* stream, const std::string& lead, Colour colour, const std::string& rest);

  void record(jobs::Messages& list, const std::string& text);
  void remark(const std::string& text, bool printed);

  Options options_;
  jobs::CommandResult recorded_;
  LogFile log_;
  std::mutex mutex_;
  bool status_shown_ = false;
  std::atomic<bool> status_held_ = false;
  bool hides_progress_ = false;
};

}  // namespace stage::cli
