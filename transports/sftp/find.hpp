#pragma once

#include <future>

#include "transports/sftp/session.hpp"

namespace stage::sftp {

class Command;

/// Lists folders with the host's GNU find. That costs the server a third of what READDIR does, and
/// shows what SFTP does not: finer stamps, and names that cannot be looked at.
class Finder {
public:
  /// A folder that SFTP has to list after all. On a host without GNU find, that is each one.
  struct Unfinished {
    ListRequest request;
    Listing seen;  ///< By find, and perhaps not all.
  };

  /// `wake` is called whenever is_idle() or take_unfinished() may have a new answer.
  Finder(Session& session, ListSink& sink, std::function<void()> wake, const Cancel& cancel);
  ~Finder();

  void ask(ListRequest folder);
  /// Whether each folder has gone to the sink, or waits in take_unfinished().
  [[nodiscard]] bool is_idle() const { return unanswered_ == 0; }
  std::optional<Unfinished> take_unfinished() { return unfinished_.try_pop(); }

private:
  using Batch = std::vector<ListRequest>;
  struct Found {
    std::map<std::string, Listing> listings;  ///< By folder.
    bool is_whole = true;
  };

  void work();
  /// Gives up when the output is not find's.
  void converse(std::deque<Batch>& under_way);
  bool has_started(Command& find);
  Batch next_batch(bool wait);
  std::optional<Found> read_one_find(Command& find);
  void answer(Batch batch, Found found);

  Session& session_;
  ListSink& sink_;
  const std::function<void()> wake_;
  Cancel stop_;
  Queue<ListRequest> asked_;
  Queue<Unfinished> unfinished_;
  std::atomic<std::size_t> unanswered_ = 0;
  std::future<void> working_ = std::async(std::launch::async, [this] { work(); });
};

}  // namespace stage::sftp
