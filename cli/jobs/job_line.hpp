#pragma once

#include "cli/syntax/invocation.hpp"
#include "cron/job.hpp"

namespace stage::cli {

/// A job's command, and what can be told from its words.
class JobLine {
public:
  /// Fails as `usage` if it is not a command that can run unattended.
  static Result<JobLine> parse(std::vector<std::string> words);

  /// The places that it names. The first is the source, if it has one.
  [[nodiscard]] const std::vector<Place>& places() const { return places_; }
  /// The hosts and drives among them, each once.
  [[nodiscard]] std::vector<std::string> remotes() const;
  [[nodiscard]] bool has_source() const;
  /// Those exit 1 on any error.
  [[nodiscard]] bool is_gdrives() const { return invocation_.syntax.name == "drive"; }
  [[nodiscard]] bool has_relative_paths() const;
  [[nodiscard]] const CommonFlags& common() const { return *common_; }
  [[nodiscard]] std::optional<std::string> value(std::string_view flag) const;

  /// Commands that show whether it could run, and change nothing.
  [[nodiscard]] std::vector<std::vector<std::string>> trials() const;
  /// Commands that exit 1 when there is something to warn of.
  [[nodiscard]] std::vector<std::vector<std::string>> watches(const cron::Job& job) const;

private:
  /// Another command, with the same settings and way of logging in.
  [[nodiscard]] std::vector<std::string> beside(std::vector<std::string> words,
                                                std::string_view more_flags,
                                                const std::vector<std::string>& operands) const;

  std::unique_ptr<CommonFlags> common_ = std::make_unique<CommonFlags>();
  Invocation invocation_;
  std::vector<std::string> words_;
  std::vector<Place> places_;
};

/// The flags that say how hosts are reached, as words.
std::vector<std::string> settings_words(const CommonFlags& flags);

}  // namespace stage::cli
