#include "sync/plan/compare.hpp"

#include <future>

#include "sync/copy/fingerprints.hpp"

namespace stage {
namespace {

/// The files to be read on one side.
struct Readings {
  std::vector<FingerprintRequest> requests;
  std::vector<Result<Fingerprint>> answers;

  std::size_t add(FingerprintRequest request) {
    requests.push_back(std::move(request));
    return requests.size() - 1;
  }
  Status take(Transport& place, const Endpoints& ends, const Cancel& cancel) {
    STAGE_ASSIGN(answers, take_fingerprints(place, requests, ends.observer, ends.throttle, cancel));
    return {};
  }
};

struct Question {
  Step* step;
  std::optional<std::size_t> source;
  std::optional<std::size_t> destination;
};

/// Reads once for every step in doubt. A step may need a second round.
class Round {
public:
  explicit Round(Run& run) : run_(run), ends_(run.ends) {}

  Status settle(const std::vector<Step*>& doubtful) {
    for (Step* step : doubtful) ask(*step);
    ends_.observer.on_phase(Phase::comparing,
                            source_.requests.size() + destination_.requests.size(), bytes_);
    STAGE_TRY(settling_.wait(run_.plan.listed, ends_.cancel));
    Cancel stop(&ends_.cancel);
    const auto take = [&](Readings& readings, Transport& place) {
      Status status = readings.take(place, ends_, stop);
      if (!status) stop.request();
      return status;
    };
    auto far =
        std::async(std::launch::async, take, std::ref(destination_), std::ref(ends_.destination));
    const Status near = take(source_, ends_.source);
    STAGE_TRY(first_cause(near, far.get()));
    for (const Question& question : questions_) answer(question);
    return {};
  }

private:
  void ask(Step& step) {
    Verdict need = step.verdict;
    // Once the two are known to differ, only the digest can tell which has changed.
    const bool may_be_alike = need == Verdict::need_source_digest && !step.comparison.same &&
                              !step.findings.not_worth_reading &&
                              step.source->stamp.size == step.destination->stamp.size;
    if (may_be_alike && !run_.rules.source.local) {
      if (ends_.source.can_checksum(ends_.cancel)) {
        need = Verdict::need_comparison;
      } else if (run_.applies() && run_.rules.destination.local && run_.rules.replaces_singly &&
                 step.source->stamp.size >= kResumableSize) {
        step.findings.not_worth_reading = true;
        return step.decide(run_.rules);
      }
    }
    // Such a copy only has to be read because its time was so fresh. A save that follows must not
    // wait for that, nor for a shell.
    const bool is_fresh_copy = step.agreed() != nullptr && !step.agreed()->destination.trusted &&
                               step.agreed()->destination.stamp == step.destination->stamp &&
                               step.destination->stamp.size < kQuickToRead;
    if (is_fresh_copy) step.comparison.read_too_early = !written_side(*step.destination).trusted;
    // A damaged copy is judged by the digest on record, which a host's SHA-256 cannot be held to.
    const bool by_sum =
        need == Verdict::need_comparison && !step.findings.destination_damaged && !is_fresh_copy;
    const auto algorithm = by_sum ? sum_that_spares_a_download() : std::nullopt;
    Question& question = questions_.emplace_back(Question{&step});
    if (need != Verdict::need_destination_digest) {
      question.source = source_.add({source_path(step), note(*step.source),
                                     run_.options.filter.reads_through_links(), algorithm});
    }
    if (need != Verdict::need_source_digest) {
      question.destination = destination_.add(
          {destination_path(step), is_fresh_copy ? *step.destination : note(*step.destination),
           false, algorithm});
    }
  }

  std::optional<Algorithm> sum_that_spares_a_download() const {
    if (run_.rules.source.knows_md5 || run_.rules.destination.knows_md5) return Algorithm::md5;
    if (ends_.source.can_checksum(ends_.cancel) || ends_.destination.can_checksum(ends_.cancel))
      return Algorithm::sha256;
    return std::nullopt;
  }

  const Entry& note(const Entry& entry) {
    // A verification records nothing, so no stamp needs to be trusted afterwards.
    if (run_.applies() || run_.options.move) settling_.note(entry);
    bytes_ += entry.stamp.size;
    return entry;
  }

  void answer(const Question& question) {
    Step& step = *question.step;
    const Result<Fingerprint> unasked = Fingerprint{};
    const auto& source = question.source ? source_.answers[*question.source] : unasked;
    const auto& destination =
        question.destination ? destination_.answers[*question.destination] : unasked;
    const bool verifying = run_.options.mode == SyncOptions::Mode::verify;
    if (source.is(ErrorKind::changed) && !verifying) {
      step.findings.source_in_flux = true;
    } else if (!source) {
      return run_.drop_unreadable(step, source.error());
    } else if (destination.is(ErrorKind::damaged) && step.comparison.destination && !verifying) {
      // The place's own record says what it held, which is enough to judge it by.
      step.findings.destination_damaged = true;
      if (source->digest) {
        step.comparison.source = source->digest;
        step.comparison.same = source->digest == step.comparison.destination;
      }
    } else if (!destination && run_.rules.overwrite && step.source && !verifying) {
      step.comparison.same = false;
    } else if (!destination) {
      return run_.drop(step, Problem::What::failed,
                       destination.error().within("cannot read the destination to compare it"));
    } else {
      if (source->digest) step.comparison.source = source->digest;
      if (destination->digest) step.comparison.destination = destination->digest;
      if (question.source && question.destination) {
        step.comparison.same = source->sum.empty() ? source->digest == destination->digest
                                                   : source->sum == destination->sum;
      }
    }
    step.decide(run_.rules);
  }

  Run& run_;
  const Endpoints& ends_;
  Readings source_;
  Readings destination_;
  std::vector<Question> questions_;
  Settling settling_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

Status compare_doubtful(Run& run) {
  for (;;) {
    const auto doubtful = run.plan.select(
        [](const Step& step) { return !step.is_dropped() && needs_reading(step.verdict); });
    if (doubtful.empty()) return {};
    STAGE_TRY(Round(run).settle(doubtful));
  }
}

}  // namespace stage
