#include "sync/apply/send.hpp"

#include "sync/apply/databases.hpp"
#include "sync/apply/steps.hpp"
#include "sync/apply/whole_copies.hpp"
#include "sync/copy/fingerprints.hpp"
#include "sync/formats/git.hpp"
#include "sync/safety/checks.hpp"
#include "sync/sums/checked_copy.hpp"

namespace stage {
namespace {

enum class Try { first, last };

/// Copies the files of a plan, and keeps the ledger up with them.
class Sender final : public CopyClient {
public:
  Sender(Run& run, std::vector<Step*> steps, Try which, const OnPublished& on_published,
         std::set<const Step*> whole_there = {})
      : run_(run),
        steps_(std::move(steps)),
        last_try_(which == Try::last),
        on_published_(on_published),
        whole_there_(std::move(whole_there)) {}

  /// The steps whose source changed while it was read, or whose upload was spoiled.
  Result<std::vector<Step*>> send() {
    STAGE_TRY(copy_files(run_.ends, *this, steps_.size()));
    return std::move(changed_);
  }

  CopyJob job(JobId id) override {
    Step& step = *steps_[id];
    return {
        .from = source_path(step),
        .to = destination_path(step),
        .seen = *step.source,
        .replaces = Checks::replaceable(step, run_.rules),
        .mode = step.mode,
        .writer = step.pair->ledger->writer(),
        .follow_links = run_.options.filter.reads_through_links(),
        .durable = run_.options.move || run_.options.durable,
        .needs_digest = run_.ends.source.digest_of(source_path(step)).has_value(),
        .resume = std::exchange(step.resume, nullptr),
        .mtime = run_.rules.time_of_copies,
        .delta_base = last_try_ ? nullptr : delta_base_for(step),
        .captured = step.captured,
        .algorithm = checked_ == nullptr ? std::nullopt : checked_->algorithm_for(shown_path(step)),
        .similar = step.destination_is(Kind::file) ? destination_path(step) : "",
        .is_second_try = last_try_};
  }

  // The ledger hears of a replacement before it is made, or a kill right after would make our own
  // copy look like someone's edit. A new file needs no such note: it matches its source in size and
  // time.
  Status before_publishing(JobId id, const Content& content) override {
    const Step& step = *steps_[id];
    if (const auto expected = run_.ends.source.digest_of(source_path(step));
        expected && expected != content.digest) {
      return Error{ErrorKind::damaged, "its stored copy is damaged"};
    }
    if (!content.sum.empty()) STAGE_TRY(checked_->admit(shown_path(step), content.sum));
    const bool is_newer_than_listed = content.opened.stamp != step.source->stamp;
    if (is_newer_than_listed && content.wholeness == Wholeness::cut)
      return Error{ErrorKind::changed, "it is still being written",
                   "run this again once it is whole"};
    // Few files are cut, so their old copies are looked at only before the last try.
    if (may_cost_a_whole_copy(run_, step, content.wholeness, content.opened.stamp.size) &&
        (!last_try_ || whole_there_.contains(&step)))
      return whole_copy_was_kept();
    if (is_newer_than_listed && git::follows_commits(source_path(step)))
      return Error{ErrorKind::changed, "it names a commit that was made during this run",
                   "run this again"};
    if (step.agreed() == nullptr && !step.destination) return {};
    step.pair->ledger->intend(
        step.path, record_of(step, content, {run_.rules.stamp_of_copy(content.opened.stamp)}));
    return {};
  }

  void on_partial(JobId id, const std::optional<Partial>& partial) override {
    steps_[id]->pair->ledger->set_partial(steps_[id]->path, partial);
    const std::lock_guard lock(mutex_);
    progress_[id] = partial ? partial->temporary : "";
  }

  void on_published(JobId id, const Content& content, const Outcome& outcome) override {
    Step& step = *steps_[id];
    // A run that never replaces a file has no use for a record of it.
    if (!run_.rules.only_missing)
      step.pair->ledger->agree(step.path, record_of(step, content, written_side(outcome.entry)));
    step.source->stamp = content.opened.stamp;
    note_refusal(run_, step, outcome);
    if (!outcome.refused && (outcome.entry.mode & ~step.mode & 0044) != 0)
      run_.ends.observer.on_note(
          "the destination's disk does not keep modes, so private files are not private there; "
          "`stage backup` and --pack record them");
    run_.ends.observer.on_effect(effect_of(step));
    if (on_published_) on_published_(step, outcome);
  }

  void on_read_failed(JobId id, const Error& error) override {
    if (error.reason == Reason::wrong_sum)
      return run_.drop(*steps_[id], Problem::What::failed, error);
    if (error.kind != ErrorKind::changed) return run_.drop_unreadable(*steps_[id], error);
    if (last_try_) return run_.drop(*steps_[id], Problem::What::failed, error);
    try_again(id);
  }

  void on_write_failed(JobId id, const Error& error) override {
    if (error.kind == ErrorKind::damaged && !last_try_) return try_again(id);
    Error cause = error;
    if (const std::lock_guard lock(mutex_); !progress_[id].empty()) {
      cause.hint += " (the part that was sent waits in " + progress_[id] + ")";
    }
    run_.drop_unwritable(*steps_[id], cause);
  }

private:
  [[nodiscard]] std::shared_ptr<const DeltaBase> delta_base_for(const Step& step) const {
    if (const auto& duplicate = step.duplicate)
      return std::make_shared<DeltaBase>(
          DeltaBase{{duplicate->path, duplicate->record.destination.stamp},
                    duplicate->record.blocks,
                    duplicate->record.digest});
    if (!is_as_recorded(step) || step.agreed()->blocks.empty() || run_.rules.checksum ||
        !sends_changes_only(run_.ends))
      return nullptr;
    return std::make_shared<DeltaBase>(
        DeltaBase{{destination_path(step), step.destination->stamp}, step.agreed()->blocks});
  }

  void try_again(JobId id) {
    const std::lock_guard lock(mutex_);
    changed_.push_back(steps_[id]);
  }

  static Record record_of(const Step& step, const Content& content, const SideRecord& destination) {
    const bool has_essence =
        step.comparison.by_essence && content.opened.stamp == step.source->stamp;
    return {Kind::file,
            has_essence ? step.comparison.source : content.digest,
            {content.opened.stamp, content.opened.mode, content.stamp_trusted},
            destination,
            content.blocks};
  }

  Run& run_;
  CheckedCopy* const checked_ = run_.options.checked;
  const std::vector<Step*> steps_;
  const bool last_try_;
  const OnPublished& on_published_;
  const std::set<const Step*> whole_there_;
  std::mutex mutex_;
  std::vector<Step*> changed_;
  std::map<JobId, std::string> progress_;
};

template <class Predicate>
Status send_as_a_phase(Run& run, Predicate wanted) {
  const auto files = run.plan.select([&](Step& step) {
    return step.writes() && !step.bundled && !step.is_marker && wanted(step) &&
           !lost_its_folder(run, step);
  });
  announce_copying(run, files);
  return send_steps(run, files);
}

}  // namespace

Status copy_duplicates(Run& run) {
  return send_as_a_phase(
      run, [](const Step& step) { return step.duplicate && !step.comes_by_rename(); });
}

Status send_files(Run& run) {
  return send_as_a_phase(run, [](const Step& step) {
    return step.source_is(Kind::file) && !step.duplicate && step.same_file_as == nullptr;
  });
}

void announce_copying(const Run& run, const std::vector<Step*>& files) {
  std::uint64_t bytes = 0;
  for (const Step* step : files) bytes += step->source->stamp.size;
  if (!files.empty()) run.ends.observer.on_phase(Phase::copying, files.size(), bytes);
}

Status send_steps(Run& run, std::vector<Step*> files, const OnPublished& on_published) {
  if (files.empty()) return {};
  std::uint64_t bytes = 0;
  Settling settling;
  for (const Step* step : files) {
    bytes += step->source->stamp.size;
    if (run.rules.destination.whole_seconds && run.rules.mends_times) {
      settling.note_for_whole_seconds(*step->source);
    } else {
      settling.note(*step->source);
    }
  }
  run.ends.source.expect_work(files.size(), bytes);
  run.ends.destination.expect_work(files.size(), bytes);
  STAGE_TRY(settling.wait(run.plan.listed, run.ends.cancel));

  STAGE_ASSIGN(std::vector<Step*> changed,
               Sender(run, std::move(files), Try::first, on_published).send());
  if (changed.empty()) return {};
  if (!run.ends.cancel.sleep_until(Steady::now() + kRest)) return cancelled_error();
  for (Step* step : changed) {
    Database alone{step};
    if (!step->bundled && is_a_database(run.ends.source, source_path(*step), run.ends.cancel))
      STAGE_TRY(capture_for_steps(run, alone, /*is_sent=*/false));
  }
  std::erase_if(changed, std::mem_fn(&Step::is_dropped));
  STAGE_ASSIGN(auto whole_there, whole_at_the_destination(run, changed));
  STAGE_TRY(
      Sender(run, std::move(changed), Try::last, on_published, std::move(whole_there)).send());
  return {};
}

}  // namespace stage
