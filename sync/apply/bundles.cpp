#include "sync/apply/bundles.hpp"

#include <algorithm>
#include <mutex>

#include "base/text.hpp"
#include "sync/apply/send.hpp"
#include "sync/apply/steps.hpp"
#include "sync/safety/checks.hpp"

namespace stage {
namespace {

class BundleSender {
public:
  explicit BundleSender(Run& run) : run_(run) {}

  Status send() {
    Status sent = send_half(&Bundle::first);
    if (sent) sent = send_half(&Bundle::then);
    if (!sent && !sent.is(ErrorKind::no_space)) return sent;
    std::vector<Step*> orphans;
    for (const Bundle& bundle : run_.plan.bundles) {
      // A removal comes later in the run, and must not if the rest has failed.
      if (failure_in(bundle.first) == nullptr && failure_in(bundle.then) == nullptr) continue;
      for (Step* step : bundle.then) {
        if (step->is(Verdict::remove)) step->progress = Step::Progress::dropped;
      }
      for (Step* step : bundle.first) {
        if (landed_.contains(step) && !step->destination) orphans.push_back(step);
      }
    }
    STAGE_TRY(take_back(orphans));
    return sent;
  }

private:
  /// A step that was to be sent and has not landed.
  [[nodiscard]] const Step* failure_in(const std::vector<Step*>& steps) const {
    const auto found = std::ranges::find_if(steps, [this](const Step* step) {
      return step->is_dropped() || (step->writes() && !landed_.contains(step));
    });
    return found == steps.end() ? nullptr : *found;
  }

  Status send_half(std::vector<Step*> Bundle::*half) {
    std::vector<Step*> files;
    for (const Bundle& bundle : run_.plan.bundles) {
      const Step* failed = half == &Bundle::then ? failure_in(bundle.first) : nullptr;
      for (Step* step : bundle.*half) {
        if (!step->writes() || lost_its_folder(run_, *step)) continue;
        if (failed == nullptr) {
          files.push_back(step);
          continue;
        }
        run_.drop(
            *step, Problem::What::failed,
            {ErrorKind::failed, "it goes only together with " + printable(shown_path(*failed)),
             "--exclude that file to go without it"});
      }
    }
    announce_copying(run_, files);
    return send_steps(run_, std::move(files), [this](const Step& step, const Outcome& outcome) {
      const std::lock_guard lock(mutex_);
      landed_.emplace(&step, outcome);
    });
  }

  Status take_back(const std::vector<Step*>& steps) {
    const auto removal = [this](const Step& step) {
      return Change::remove(Checks::just_written(destination_path(step), landed_.at(&step)));
    };
    const auto done = [this](Step& step, const Result<Outcome>& removed) {
      run_.drop(step, Problem::What::failed,
                removed
                    ? Error{ErrorKind::failed, "it was taken back, as what it belongs to failed"}
                    : removed.error().within("what it belongs to failed, but it stays"));
    };
    return apply_to(run_.ends.destination, steps, removal, done, run_.ends.cancel);
  }

  Run& run_;
  std::mutex mutex_;
  std::map<const Step*, Outcome> landed_;
};

}  // namespace

Status send_bundles(Run& run) {
  return run.plan.bundles.empty() ? Status{} : BundleSender(run).send();
}

}  // namespace stage
