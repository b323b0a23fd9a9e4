#pragma once

#include <mutex>

#include "exec/log.hpp"
#include "sync/events.hpp"

namespace stage::exec {

/// Keeps what one run of the engine has to say, for the caller to choose from.
class Findings : public Observer {
public:
  explicit Findings(const Log& log) : log_(log) {}

  void on_effect(const Effect& effect) override;
  void on_problem(const Problem& problem) override;
  void on_note(const std::string& text) override;
  void on_link_lost(const Error& cause, Millis delay) override;

  /// `outcome`, or else the first file that failed.
  [[nodiscard]] Status verdict(const Status& outcome) const;

  std::vector<Problem> problems;
  std::vector<std::string> notes;
  Demand written;

private:
  const Log& log_;
  std::mutex mutex_;
};

}  // namespace stage::exec
