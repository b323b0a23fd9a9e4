#pragma once

#include "cli/gdrive/client.hpp"
#include "cli/output/progress.hpp"
#include "sync/plan/run.hpp"

namespace stage::cli::gdrive {

/// One run of the engine in gdrive's words. Its lines come in a fixed order, each once its work is
/// done, however the work overlaps.
class Transfer final : public Observer {
public:
  Transfer(Client& client, const Line& line, const char* attempt);

  /// From `options.amend`. Without a step, the line waits only for those before it.
  void announce(std::string text, const Step* step = nullptr);

  /// Fails if any file did.
  Status run(Transport& source, Transport& destination, std::vector<Mapping> mappings,
             const State& state);
  /// With a state of its own, kept only while there is something to resume. So commands on one
  /// folder can run side by side, as gdrive's can.
  Status run_alone(Transport& source, Transport& destination, std::vector<Mapping> mappings);

  /// From `options.amend`: ends the run with these words alone.
  Status refuse(std::string message);

  SyncOptions options;
  std::string subject;  ///< For run_alone(): what tells it from others on the same paths.

private:
  void on_phase(Phase phase, std::uint64_t files, std::uint64_t bytes) override;
  void on_examined(std::uint64_t count) override;
  void on_bytes(std::uint64_t count) override;
  void on_effect(const Effect& effect) override;
  void on_problem(const Problem& problem) override;
  void on_note(const std::string& text) override { client_.context.console.mild_warning(text); }

  void settle(const std::string& path);

  Client& client_;
  const char* attempt_;
  std::optional<Progress> progress_;
  bool refused_ = false;
  std::mutex mutex_;
  /// Each with the path that it waits for, if any.
  std::deque<std::pair<std::string, std::optional<std::string>>> lines_;
  std::set<std::string> settled_;
  std::vector<std::string> failures_;
};

/// Takes a step out of the plan without a word.
void leave_out(Step& step);
/// What gdrive does not see: links, Google documents, FIFOs. Also steps below one that was left
/// out.
bool is_unseen(const Step& step);
/// The plan's steps in the order of a walk.
std::vector<Step*> in_walk_order(Plan& plan);

Result<Resolved> local_place(const std::string& path, bool must_exist, Client& client);
/// The last name as it was typed, or the real one for ".".
std::string base_name(const std::string& typed, const Resolved& source);
/// A name in the root of the transport, where Folders::pin() has put items.
Result<Resolved> pinned_place(const std::string& name, Client& client);

/// Gives `path` the content that `next` yields until it is empty, in one step.
Status save_stream(const std::string& path, bool replace,
                   const std::function<Result<std::string>()>& next, Client& client);

}  // namespace stage::cli::gdrive
