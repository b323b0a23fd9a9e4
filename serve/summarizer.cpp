#include "serve/summarizer.hpp"

#include "sync/copy/content_hasher.hpp"
#include "sync/formats/glimpse.hpp"
#include "transports/local/get.hpp"

namespace stage::serve {
namespace {

constexpr std::size_t kSummaryPart = 512 * kKiB;
/// An empty part is sent this often, so that the client does not take us for lost.
constexpr Millis kSignOfLife{500};

class SummarySink final : public ReadSink {
public:
  SummarySink(const Summary::Wish& wish, std::function<void()> on_progress)
      : hasher_(wish.mark), on_progress_(std::move(on_progress)) {
    if (wish.algorithm) sum_.emplace(*wish.algorithm);
  }

  void on_open(JobId /*job*/, const Entry& opened, std::uint64_t /*offset*/) override {
    opened_ = opened;
    glimpse_ = Glimpse(opened.stamp.size);
  }
  bool on_data(JobId /*job*/, std::string data) override {
    hasher_.add(data);
    glimpse_.add(data);
    if (sum_) sum_->add(data);
    on_progress_();
    return true;
  }
  void on_end(JobId /*job*/, Status /*outcome*/) override {}

  Summary finish() {
    const auto [wholeness, is_database] = glimpse_.appearance();
    return {opened_,
            hasher_.digest(),
            hasher_.blocks(),
            hasher_.digest_at_mark(),
            sum_ ? sum_->finish_hex() : "",
            wholeness,
            is_database};
  }

private:
  Entry opened_;
  ContentHasher hasher_;
  Glimpse glimpse_{0};
  std::optional<Checksum> sum_;
  std::function<void()> on_progress_;
};

}  // namespace

Summarizer::~Summarizer() {
  stop_.request();
  tasks_.close();
  if (working_.valid()) working_.wait();
}

void Summarizer::ask(RequestId id, std::vector<sftp::helper::FileToSummarize> files) {
  tasks_.push({streams_.open(id), std::move(files)});
  if (working_.valid()) return;
  working_ = std::async(std::launch::async, [this] {
    while (const auto task = tasks_.pop(stop_)) carry_out(*task);
  });
}

void Summarizer::carry_out(const Task& task) {
  auto next_sign = Steady::now() + kSignOfLife;
  const auto on_progress = [&] {
    if (Steady::now() < next_sign) return;
    streams_.add(task.ticket, "", false);
    next_sign = Steady::now() + kSignOfLife;
  };
  std::vector<sftp::helper::Summarized> answers;
  for (const auto& [path, seen, follow_links, wish] : task.files) {
    SummarySink sink(wish, on_progress);
    const Status read = local::get_file(
        {.path = path, .seen = {.stamp = seen}, .follow_links = follow_links}, sink, stop_);
    read ? answers.push_back({.summary = sink.finish()}) : answers.push_back({read.error()});
  }
  const std::string packed = sftp::helper::pack(answers);
  for (std::size_t at = 0; at < packed.size(); at += kSummaryPart)
    streams_.add(task.ticket, packed.substr(at, kSummaryPart), packed.size() - at <= kSummaryPart);
}

}  // namespace stage::serve
