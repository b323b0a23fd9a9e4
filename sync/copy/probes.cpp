#include "sync/copy/probes.hpp"

#include <span>

namespace stage {
namespace {

/// Each holds the two ends of its file.
constexpr std::size_t kProbesAtOnce = 256;

class Prober final : private ReadSink {
public:
  explicit Prober(std::span<const Probe> files) : files_(files) {
    for (const Probe& file : files) glimpses_.emplace_back(file.size);
  }

  Status probe(Transport& place, std::vector<Wholeness>& answers, const Cancel& cancel) {
    // The first bytes show the format, and that says what else to read.
    for (;;) {
      std::vector<ReadRequest> reads;
      for (JobId job = 0; job < files_.size(); ++job) {
        if (const auto [offset, length] = glimpses_[job].skip_ahead(); length > 0)
          reads.push_back({job, files_[job].path, {}, files_[job].offset + offset, false, length});
      }
      if (reads.empty()) break;
      Queue<ReadRequest> queue(std::move(reads));
      STAGE_TRY(place.get(queue, *this, cancel));
    }
    for (const Glimpse& glimpse : glimpses_) answers.push_back(glimpse.appearance().wholeness);
    return {};
  }

private:
  void on_open(JobId /*job*/, const Entry& /*opened*/, std::uint64_t /*offset*/) override {}
  bool on_data(JobId job, std::string data) override {
    glimpses_[job].add(data);
    return true;
  }
  void on_end(JobId job, Status outcome) override {
    if (!outcome) glimpses_[job] = Glimpse(0);
  }

  std::span<const Probe> files_;
  std::vector<Glimpse> glimpses_;
};

}  // namespace

Result<std::vector<Wholeness>> probe_wholeness(Transport& place, const std::vector<Probe>& files,
                                               const Cancel& cancel) {
  std::vector<Wholeness> answers;
  while (answers.size() < files.size()) {
    const auto rest = std::span(files).subspan(answers.size());
    STAGE_TRY(
        Prober(rest.first(std::min(rest.size(), kProbesAtOnce))).probe(place, answers, cancel));
  }
  return answers;
}

}  // namespace stage
