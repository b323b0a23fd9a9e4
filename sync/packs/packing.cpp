#include "sync/packs/packing.hpp"

#include <unordered_map>

namespace stage::backup {
namespace {

constexpr std::uint64_t kLargestInMemory = 8 * kMiB;
constexpr std::uint64_t kFileWeight = 4 * kKiB;

bool is_read_ahead(const PackSource& source) {
  return source.item.is_file() && source.item.stamp.size <= kLargestInMemory;
}

/// Gathers small files whole, in whatever order they come.
class Gatherer final : public ReadSink {
public:
  struct File {
    Entry opened;
    std::string data;
    std::optional<Summary> summary;  ///< In place of those two.
    std::optional<Status> outcome;
  };

  void on_open(JobId job, const Entry& opened, std::uint64_t /*offset*/) override {
    file(job).opened = opened;
  }

  bool on_data(JobId job, std::string data) override {
    std::string& gathered = file(job).data;
    gathered.empty() ? gathered = std::move(data) : gathered += data;
    return gathered.size() <= 2 * kLargestInMemory;
  }

  void on_summary(JobId job, const Summary& summary) override { file(job).summary = summary; }

  void on_end(JobId job, Status outcome) override {
    const std::lock_guard lock(mutex_);
    files_[job].outcome =
        outcome.is(ErrorKind::cancelled) ? changed_while_read() : std::move(outcome);
    if (job == awaited_) arrived_.notify_one();
  }

  /// Empty if stopped first.
  std::optional<File> take(JobId job, const Cancel& stop) {
    std::unique_lock lock(mutex_);
    awaited_ = job;
    while (!files_[job].outcome && !stop.requested()) arrived_.wait_for(lock, kCancelPoll);
    if (stop.requested()) return std::nullopt;
    return std::move(files_.extract(job).mapped());
  }

private:
  File& file(JobId job) {
    const std::lock_guard lock(mutex_);
    return files_[job];
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::unordered_map<JobId, File> files_;
  JobId awaited_ = 0;
};

class Packer final : private ReadSink {
public:
  Packer(Transport& place, const std::vector<PackSource>& sources, bool follow_links,
         PackWriter& writer, const PackingHooks& hooks, const Endpoints& ends)
      : place_(place),
        sources_(sources),
        follow_links_(follow_links),
        writer_(writer),
        hooks_(hooks),
        ends_(ends),
        window_(
            std::min(ends.throttle.read_ahead(), (place.capabilities().local ? 4 : 32) * kMiB)) {}

  Status run() {
    auto reading = std::async(std::launch::async, [this] {
      Status status = place_.get(requests_, gatherer_, stop_);
      stop_.request();
      return status;
    });
    Status status;
    for (std::size_t index = 0; index < sources_.size() && status && !writer_.stopped(); ++index) {
      read_ahead_of(index);
      status = add(index);
    }
    stop_.request();
    requests_.close();
    const Status read = reading.get();
    if (ends_.cancel.requested()) return cancelled_error();
    return read.is(ErrorKind::cancelled) ? status : first_cause(status, read);
  }

private:
  [[nodiscard]] ReadRequest request_for(std::size_t index) const {
    const Item& item = sources_[index].item;
    return {index,
            sources_[index].from,
            {.mode = item.mode, .unsettled_ms = sources_[index].unsettled_ms, .stamp = item.stamp},
            0,
            follow_links_};
  }

  // Topped up by halves, so that requests leave in batches.
  void read_ahead_of(std::size_t index) {
    if (ahead_ > window_ / 2 && next_request_ > index) return;
    for (; next_request_ < sources_.size() && (ahead_ < window_ || next_request_ <= index);
         ++next_request_) {
      if (!is_read_ahead(sources_[next_request_])) continue;
      ahead_ += sources_[next_request_].item.stamp.size + kFileWeight;
      ReadRequest request = request_for(next_request_);
      if (sources_[next_request_].stays_there) request.summary = {sources_[next_request_].mark};
      requests_.push(std::move(request));
    }
  }

  [[nodiscard]] Item as_opened(std::size_t index, const Entry& opened) const {
    Item item = sources_[index].item;
    // A stored copy stands for the source's file, and keeps that one's stamp.
    if (place_.digest_of(sources_[index].from)) return item;
    item.trusted = opened.unsettled_ms == 0 || opened.stamp == item.stamp;
    item.stamp = opened.stamp;
    return item;
  }

  /// A database that is no longer as it was listed may need a log that was not.
  Status refuse_stirred(std::size_t index, const Item& opened, Appearance appearance) const {
    return appearance.is_database && opened.stamp != sources_[index].item.stamp
               ? changed_while_read()
               : Status{};
  }

  bool begin(std::size_t index, const Item& item) {
    if (!hooks_.admit(index, item)) return false;
    const Status begun = writer_.begin_member(item);
    if (!begun) hooks_.failed(index, begun.error());
    return static_cast<bool>(begun);
  }

  Status add(std::size_t index) {
    if (!sources_[index].item.is_file()) {
      begin(index, sources_[index].item);
      return {};
    }
    if (!is_read_ahead(sources_[index])) return stream(index);
    const auto file = gatherer_.take(index, stop_);
    if (!file) return cancelled_error();
    ahead_ -= sources_[index].item.stamp.size + kFileWeight;
    const Summary summary =
        file->summary ? *file->summary : summary_of(*file, sources_[index].mark);
    Item item = as_opened(index, summary.opened);
    Status read = first_cause(
        *file->outcome, refuse_stirred(index, item, {summary.wholeness, summary.is_database}));
    if (read && file->summary && item.stamp.size > kBlockSize) read = changed_while_read();
    if (!read) {
      hooks_.failed(index, read.error());
      return {};
    }
    item.wholeness = summary.wholeness;
    item.digest = summary.digest;
    if (hooks_.see_start) hooks_.see_start(index, summary.at_mark);
    if (!begin(index, item)) return {};
    if (file->summary) {
      writer_.borrow_data({sources_[index].from, 0, item.stamp.size, item.digest});
      ends_.observer.on_spared(item.stamp.size);
    } else {
      writer_.add_data(file->data);
      ends_.observer.on_bytes(file->data.size());
    }
    return {};
  }

  static Summary summary_of(const Gatherer::File& file, std::uint64_t mark) {
    const auto [wholeness, is_database] = appearance_of(file.data);
    return {.opened = file.opened,
            .digest = Digest::of(file.data),
            .at_mark = Digest::of(std::string_view(file.data).substr(0, mark)),
            .wholeness = wholeness,
            .is_database = is_database};
  }

  Status stream(std::size_t index) {
    Queue<ReadRequest> one(std::vector{request_for(index)});
    hasher_.reset();
    STAGE_TRY(place_.get(one, *this, stop_));
    if (streamed_ && hasher_) {
      writer_.set_digest(hasher_->digest());
      streamed_ = refuse_stirred(index, writer_.members().back(), glimpse_.appearance());
    }
    if (streamed_ || streamed_.is(ErrorKind::cancelled)) {
      if (writer_.stopped() && writer_.is_open()) writer_.discard();
      return {};
    }
    hooks_.failed(index, streamed_.error());
    if (!hasher_) return {};
    writer_.discard();
    return changed_while_read();
  }

  void on_open(JobId job, const Entry& opened, std::uint64_t /*offset*/) override {
    if (begin(job, as_opened(job, opened))) hasher_.emplace();
    glimpse_ = Glimpse(opened.stamp.size);
  }
  bool on_data(JobId /*job*/, std::string data) override {
    if (!hasher_ || writer_.stopped()) return false;
    hasher_->add(data);
    glimpse_.add(data);
    writer_.add_data(data);
    ends_.observer.on_bytes(data.size());
    return true;
  }
  void on_end(JobId /*job*/, Status outcome) override { streamed_ = std::move(outcome); }
  [[nodiscard]] std::uint64_t read_ahead() const override { return ends_.throttle.read_ahead(); }

  Transport& place_;
  const std::vector<PackSource>& sources_;
  const bool follow_links_;
  PackWriter& writer_;
  const PackingHooks& hooks_;
  const Endpoints& ends_;
  const std::uint64_t window_;
  Cancel stop_{&ends_.cancel};
  Queue<ReadRequest> requests_;
  Gatherer gatherer_;
  std::size_t next_request_ = 0;
  std::uint64_t ahead_ = 0;
  std::optional<Hasher> hasher_;
  Glimpse glimpse_{0};
  Status streamed_;
};

}  // namespace

Status pack_in_order(Transport& place, const std::vector<PackSource>& sources, bool follow_links,
                     PackWriter& writer, const PackingHooks& hooks, const Endpoints& ends) {
  return sources.empty() ? Status{}
                         : Packer(place, sources, follow_links, writer, hooks, ends).run();
}

}  // namespace stage::backup
