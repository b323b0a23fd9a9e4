#pragma once

#include "cli/gdrive/entry.hpp"
#include "cli/syntax/invocation.hpp"
#include "cron/job.hpp"
#include "jobs/run.hpp"

namespace stage::cli {

/// A job's command, and what can be told from its words.
class JobLine {
public:
  /// Fails as `usage` if it is not a command that can run unattended.
  static Result<JobLine> parse(const std::vector<std::string>& words);

  /// The places that it names. The first is the source, if it has one.
  [[nodiscard]] const std::vector<Place>& places() const { return places_; }
  /// The hosts and drives among them, each once.
  [[nodiscard]] std::vector<std::string> remotes() const;
  [[nodiscard]] bool has_source() const { return traits().copies; }
  /// gdrive's commands exit 1 on any error.
  [[nodiscard]] bool is_gdrives() const { return is_gdrives_; }
  [[nodiscard]] bool has_relative_paths() const;
  [[nodiscard]] const CommonFlags& common() const { return *common_; }
  [[nodiscard]] std::optional<std::string> value(std::string_view flag) const;

  /// Commands that show whether it could run, and change nothing.
  [[nodiscard]] const std::vector<std::vector<std::string>>& trials() const { return trials_; }
  [[nodiscard]] std::vector<jobs::Watch> watches(const cron::Job& job) const;

private:
  Status read_own_line(const std::vector<std::string>& words);
  Status read_gdrive_line(const gdrive::SplitLine& split_line);
  [[nodiscard]] const JobTraits& traits() const { return invocation_.syntax.as_job; }
  /// Another command, with the same settings and way of logging in.
  [[nodiscard]] std::vector<std::string> with_same_settings(
      std::vector<std::string> words, std::string_view more_flags,
      const std::vector<std::string>& operands) const;

  std::unique_ptr<CommonFlags> common_ = std::make_unique<CommonFlags>();
  Invocation invocation_;
  bool is_gdrives_ = false;
  std::vector<std::vector<std::string>> trials_;
  std::vector<Place> places_;
};

/// The job's SSH hosts for which no ControlMaster is open. Fails if one can never have any.
Result<std::vector<std::string>> unconnected_hosts(const JobLine& line);

/// The flags that say how hosts are reached, as words.
std::vector<std::string> settings_words(const CommonFlags& flags);

/// The job's hosts that have a ControlPath, by whether their ControlMaster is open.
struct Masters {
  std::vector<std::string> open;
  std::vector<std::string> closed;
};
Result<Masters> masters_of(const JobLine& line);

}  // namespace stage::cli
