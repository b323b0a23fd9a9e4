#pragma once

#include <optional>
#include <string>
#include <vector>

namespace stage::jobs {

/// The first few lines that were added, and the last.
class Messages {
public:
  void add(std::string_view text);
  [[nodiscard]] const std::vector<std::string>& lines() const { return lines_; }

private:
  std::vector<std::string> lines_;
};

/// What a command tells the job that ran it. Unlike the document of --json, it is small, and the
/// same for every command.
struct CommandResult {
  bool link_lost = false;  ///< The network failed, and may work again soon.
  std::string summary;     ///< Its closing line.
  Messages errors;
  /// What the user must hear of, even if the command succeeded.
  Messages warnings;
  Messages notes;
  /// What fails a job, though the command by itself succeeds.
  Messages alarms;
  /// One of those lasts for as long as the file `sign_of_loss` is there.
  std::string standing_loss;
  std::string sign_of_loss;

  /// One line of JSON.
  [[nodiscard]] std::string encode() const;
  static std::optional<CommandResult> decode(std::string_view text);
};

}  // namespace stage::jobs
