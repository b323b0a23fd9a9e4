#pragma once

#include "sync/events.hpp"

namespace stage {

/// Passes every event on. It is the base for an observer that changes a few.
class RelayedObserver : public Observer {
public:
  explicit RelayedObserver(Observer& next) : next_(next) {}

  void on_phase(Phase phase, std::uint64_t files, std::uint64_t bytes) override {
    next_.on_phase(phase, files, bytes);
  }
  void on_more_work(std::uint64_t files, std::uint64_t bytes) override {
    next_.on_more_work(files, bytes);
  }
  void on_examined(std::uint64_t count) override { next_.on_examined(count); }
  void on_bytes(std::uint64_t count) override { next_.on_bytes(count); }
  void on_resumed(std::uint64_t bytes) override { next_.on_resumed(bytes); }
  void on_spared(std::uint64_t bytes) override { next_.on_spared(bytes); }
  void on_left_alone(std::uint64_t unchanged, std::uint64_t extra) override {
    next_.on_left_alone(unchanged, extra);
  }
  void on_excluded(const std::string& rule, Exclusions count) override {
    next_.on_excluded(rule, count);
  }
  void on_effect(const Effect& effect) override { next_.on_effect(effect); }
  void on_only_copy(const Entry& copy) override { next_.on_only_copy(copy); }
  void on_shard_written() override { next_.on_shard_written(); }
  void on_problem(const Problem& problem) override { next_.on_problem(problem); }
  void on_note(const std::string& text) override { next_.on_note(text); }
  void on_link_lost(const Error& cause, Millis delay) override { next_.on_link_lost(cause, delay); }

private:
  Observer& next_;
};

class FailureWatcher final : public RelayedObserver {
public:
  using RelayedObserver::RelayedObserver;
  void on_problem(const Problem& problem) override {
    if (problem.is_failure()) has_failed = true;
    RelayedObserver::on_problem(problem);
  }

  std::atomic<bool> has_failed = false;
};

}  // namespace stage
