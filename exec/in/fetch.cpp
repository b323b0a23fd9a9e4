#include "exec/in/fetch.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/copier.hpp"
#include "sync/reconnect.hpp"

namespace stage::exec {
namespace {

constexpr int kMostReadings = 3;

class Fetcher final : private ReadSink {
public:
  Fetcher(TreeWriter& writer, Observer& observer, const Cancel& cancel)
      : writer_(writer), observer_(observer), cancel_(cancel) {}

  void add(const backup::Item& item, std::string from, bool has_its_digest) {
    files_.push_back({item, std::move(from), has_its_digest});
  }

  Status fetch(Transport& place) {
    for (int reading = 1;; ++reading) {
      STAGE_TRY(with_reconnects({&place}, observer_, cancel_, [&] { return read(place); }));
      const auto failed = std::ranges::find_if(files_, [](const File& it) { return !it.is_done; });
      if (failed == files_.end()) return {};
      if (!failed->outcome.is(ErrorKind::changed) || reading == kMostReadings)
        return failed->item.path.empty()
                   ? failed->outcome
                   : failed->outcome.error().within(printable(failed->item.path));
      if (!cancel_.sleep_until(Steady::now() + kRest)) return cancelled_error();
    }
  }

private:
  struct File {
    backup::Item item;
    std::string from;
    bool has_its_digest = false;
    bool is_done = false;
    Status outcome;
    Fd written;
    std::optional<Hasher> hasher;
  };

  Status read(Transport& place) {
    std::vector<ReadRequest> requests;
    for (JobId job = 0; job < files_.size(); ++job) {
      const File& file = files_[job];
      if (!file.is_done) requests.push_back({job, file.from, {.stamp = file.item.stamp}, 0, true});
    }
    Queue<ReadRequest> queue(std::move(requests));
    return place.get(queue, *this, cancel_);
  }

  void on_open(JobId job, const Entry& opened, std::uint64_t /*offset*/) override {
    File& file = files_[job];
    file.item.stamp.size = opened.stamp.size;
    if (!file.has_its_digest) file.hasher.emplace();
    auto begun = writer_.begin_file(file.item);
    file.outcome = begun ? Status{} : begun.error();
    file.written = begun ? std::move(*begun) : Fd();
  }

  bool on_data(JobId job, std::string data) override {
    File& file = files_[job];
    if (file.hasher) file.hasher->add(data);
    if (file.outcome) file.outcome = write_all(file.written.get(), data);
    observer_.on_bytes(data.size());
    return static_cast<bool>(file.outcome);
  }

  void on_end(JobId job, Status outcome) override {
    File& file = files_[job];
    Fd written = std::exchange(file.written, {});
    if (file.hasher) file.item.digest = file.hasher->digest();
    file.hasher.reset();
    file.outcome = first_cause(outcome, file.outcome);
    if (file.outcome) file.outcome = writer_.end_file(std::move(written), file.item);
    file.is_done = static_cast<bool>(file.outcome);
    observer_.on_examined(1);
  }

  TreeWriter& writer_;
  Observer& observer_;
  const Cancel& cancel_;
  std::vector<File> files_;
};

}  // namespace

Status fetch_items(Transport& place, const std::string& root,
                   const std::vector<backup::ArchivedItem>& items, TreeWriter& writer,
                   Observer& observer, const Cancel& cancel) {
  Fetcher plain(writer, observer, cancel);
  Fetcher packed(writer, observer, cancel);
  backup::Archive archive(place, root);
  for (const auto& [item, locations] : items) {
    if (item.kind == Kind::link) writer.add_link(item);
    if (const Status made = item.kind == Kind::folder ? writer.add_folder(item.path) : Status{};
        !made)
      return made.error().within(printable(item.path));
    if (!item.is_file()) continue;
    if (locations.empty()) {
      plain.add(item, item.path.empty() ? root : join_path(root, item.path), false);
    } else {
      packed.add(item, archive.add({item, locations}), true);
    }
  }
  STAGE_TRY(plain.fetch(place));
  return packed.fetch(archive);
}

}  // namespace stage::exec
