#pragma once

#include <condition_variable>
#include <future>

#include "sync/plan/run.hpp"

namespace stage {

/// Holds a scan's plainly new files, in a third of the memory of steps. If they are many, it sends
/// them in batches while the scan goes on. If not, they join the plan at its end.
class HeadStart {
public:
  explicit HeadStart(Run& run);
  ~HeadStart();

  /// Whether the run's rules allow sending anything before all of its plan is known.
  [[nodiscard]] bool suits(const Pair& pair) const;

  /// `folder` and those above it are new, or are there and can be written in.
  void hold(Step& folder, const Entry& file, std::uint16_t mode);
  /// The scan has done with every folder that was named so far.
  void release();
  /// At the scan's end. Afterwards every file is sent, reported, or in the plan.
  Status finish();

private:
  struct NewFile {
    Step* folder;
    std::uint16_t mode;
    Entry entry;
  };

  [[nodiscard]] Step step_for(NewFile file) const;
  void start();
  [[nodiscard]] Run stoppable_run() const;
  /// Waits for a batch, and gives the folders of its `count` files.
  std::vector<Step*> next_folders(std::size_t& count);
  Status send(Plan batch);
  Status send_all();
  /// False if one could not be made. The plan's own pass will say why.
  Result<bool> make_folders_for(const std::vector<Step*>& parents);

  Run& run_;
  Cancel stop_;
  const Steady::time_point start_ = Steady::now();
  std::mutex mutex_;
  std::condition_variable more_;
  std::deque<NewFile> held_;
  /// How many at the front of `held_` may go.
  std::size_t released_ = 0;
  Demand total_;
  Demand announced_;
  bool scan_ended_ = false;
  std::future<Status> sending_;
};

}  // namespace stage
