#include "sync/apply/head_start.hpp"

#include "base/paths.hpp"
#include "sync/apply/folders.hpp"
#include "sync/apply/send.hpp"
#include "sync/plan/acls.hpp"
#include "sync/safety/evident_copy.hpp"

namespace stage {
namespace {

/// A shorter scan is worth waiting for, since a plan that cannot fit then sends nothing.
constexpr std::size_t kFewestForAHeadStart = 10'000;
constexpr Millis kShortScan{300};
constexpr std::size_t kMostHeldIdle = 100'000;
constexpr std::size_t kLargestBatch = 25'000;

}  // namespace

HeadStart::HeadStart(Run& run) : run_(run), stop_(&run.ends.cancel) {}

HeadStart::~HeadStart() { stop_.request(); }

bool HeadStart::suits(const Pair& pair) const {
  return run_.applies() && pair.is_tree() && !run_.options.amend && !run_.options.admits_first &&
         !run_.rules.keep_every_step && !run_.rules.destination.writes_per_second &&
         !may_spill(run_, pair) &&
         (!run_.rules.deletes() ||
          (run_.pairs.size() == 1 && !pair.mappings[0]->destination.entry));
}

void HeadStart::hold(Step& folder, const Entry& file, std::uint16_t mode) {
  const std::lock_guard lock(mutex_);
  held_.push_back({&folder, mode, file});
  ++total_.files;
  total_.bytes += file.stamp.size;
}

void HeadStart::release() {
  const std::lock_guard lock(mutex_);
  released_ = held_.size();
  if (sending_.valid()) {
    run_.ends.observer.on_more_work(total_.files - announced_.files,
                                    total_.bytes - announced_.bytes);
    announced_ = total_;
    more_.notify_one();
  } else if (released_ >= kMostHeldIdle ||
             (released_ >= kFewestForAHeadStart && Steady::now() - start_ > kShortScan)) {
    start();
  }
}

void HeadStart::start() {
  announced_ = total_;
  run_.ends.observer.on_phase(Phase::copying, total_.files, total_.bytes);
  sending_ = std::async(std::launch::async, [this, so_far = total_]() -> Status {
    STAGE_TRY(run_.options.admit ? run_.options.admit(so_far) : Status{});
    return send_all();
  });
}

Run HeadStart::stoppable_run() const {
  const Endpoints& ends = run_.ends;
  return {{ends.source, ends.destination, ends.observer, ends.throttle, stop_},
          run_.options,
          run_.rules,
          run_.pairs,
          run_.shortfalls};
}

Step HeadStart::step_for(NewFile file) const {
  Step step{.path = join_path(file.folder->path, file.entry.name),
            .source = std::move(file.entry),
            .mode = file.mode,
            .pair = file.folder->pair,
            .parent = file.folder};
  step.decide(run_.rules);
  return step;
}

Result<bool> HeadStart::make_folders_for(const std::vector<Step*>& parents) {
  std::set<Step*> missing;
  for (Step* folder : parents) {
    while (folder != nullptr && !folder->destination && missing.insert(folder).second)
      folder = folder->parent;
  }
  return try_making_folders(stoppable_run(), {missing.begin(), missing.end()});
}

std::vector<Step*> HeadStart::next_folders(std::size_t& count) {
  std::unique_lock lock(mutex_);
  while (released_ == 0 && !scan_ended_ && !stop_.requested()) more_.wait_for(lock, kCancelPoll);
  count = stop_.requested() ? 0 : std::min(released_, kLargestBatch);
  std::vector<Step*> folders;
  for (std::size_t i = 0; i < count; ++i) {
    if (folders.empty() || folders.back() != held_[i].folder) folders.push_back(held_[i].folder);
  }
  return folders;
}

Status HeadStart::send(Plan batch) {
  Run run = stoppable_run();
  run.plan = std::move(batch);
  leave_out_acl_masks(run);
  Status sent = send_steps(run, run.plan.select([](const Step&) { return true; }));
  if (!sent) stop_.request();
  return sent;
}

// Two batches are under way at a time, so that the link does not run dry as one ends.
Status HeadStart::send_all() {
  for (Pair& pair : run_.pairs) pair.ledger->begin_changes();
  std::deque<std::future<Status>> under_way;
  Status status;
  for (std::size_t count = 0; status;) {
    const auto made = make_folders_for(next_folders(count));
    if (!made) status = made.error();
    if (!made || !*made || count == 0) break;
    Plan batch{.listed = Steady::now()};
    for (const std::lock_guard lock(mutex_); count > 0; --count, --released_, held_.pop_front())
      batch.steps.push_back(step_for(std::move(held_.front())));
    under_way.push_back(std::async(std::launch::async, &HeadStart::send, this, std::move(batch)));
    if (under_way.size() == 1) continue;
    status = under_way.front().get();
    under_way.pop_front();
  }
  for (auto& batch : under_way) status = first_cause(status, batch.get());
  return status && stop_.requested() ? cancelled_error() : status;
}

Status HeadStart::finish() {
  if (sending_.valid()) {
    {
      const std::lock_guard lock(mutex_);
      scan_ended_ = true;
    }
    more_.notify_one();
    const Demand whole{total_.files + run_.plan.new_in_steps.files,
                       total_.bytes + run_.plan.new_in_steps.bytes, true};
    const Status fits = run_.options.admit ? run_.options.admit(whole) : Status{};
    if (!fits) stop_.request();
    STAGE_TRY(first_cause(sending_.get(), fits));
  }
  for (; !held_.empty(); held_.pop_front())
    run_.plan.steps.push_back(step_for(std::move(held_.front())));
  return {};
}

}  // namespace stage
