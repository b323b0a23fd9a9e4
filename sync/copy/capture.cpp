#include "sync/copy/capture.hpp"

#include "sync/copy/whole_files.hpp"
#include "sync/formats/sqlite.hpp"

namespace stage {
namespace {

constexpr int kFewestCaptureTries = 3;
constexpr int kMostCaptureTries = 40;
constexpr Millis kLongestCapturing{60'000};
constexpr Millis kBetweenCaptures{70};

class CapturingSink final : public ReadSink {
public:
  void on_open(JobId /*job*/, const Entry& opened, std::uint64_t /*offset*/) override {
    file.entry = opened;
  }
  bool on_data(JobId /*job*/, std::string data) override {
    hasher_.add(data);
    file.pieces.add(data);
    return file.entry.stamp.size <= kLargestCapture;
  }
  void on_end(JobId /*job*/, Status status) override {
    file.digest = hasher_.digest();
    outcome = file.entry.stamp.size <= kLargestCapture
                  ? std::move(status)
                  : Error{ErrorKind::failed,
                          "this database is in use, and too large to be read at one moment",
                          "copy it while it rests, or let sqlite3's .backup make a copy"};
  }

  Captured file;
  Status outcome = cancelled_error();

private:
  Hasher hasher_;
};

class Capturer {
public:
  Capturer(Transport& source, const CaptureRequest& request, const Cancel& cancel)
      : source_(source), request_(request), cancel_(cancel) {}

  // A log fits its database if that did not change from before the log was read until after.
  [[nodiscard]] Result<Capture> try_once() const {
    STAGE_ASSIGN(Entry database, look());
    Capture capture;
    if (database.stamp != request_.held) {
      STAGE_ASSIGN(capture[""], read({.path = request_.path, .seen = database}));
      database = capture[""]->entry;
    }
    for (const std::string_view suffix : sqlite::kPartSuffixes)
      STAGE_TRY(add_part(suffix, capture));

    STAGE_ASSIGN(const Entry after, look());
    if (after.stamp != database.stamp) return changed_while_read();
    if (database.unsettled_ms == 0 || !capture.contains("")) return capture;
    STAGE_ASSIGN(const auto again, read({.path = request_.path, .seen = database}));
    if (again->digest != capture[""]->digest) return changed_while_read();
    return capture;
  }

private:
  [[nodiscard]] Result<Entry> look() const {
    STAGE_ASSIGN(const Outcome found, apply_one(source_, Change::inspect(request_.path), cancel_));
    if (found.entry.kind != Kind::link || !request_.follow_links) return found.entry;
    STAGE_ASSIGN(const auto real, source_.resolve({request_.path}, cancel_));
    STAGE_TRY(real[0]);
    return real[0]->entry.value_or(found.entry);
  }

  [[nodiscard]] Result<std::shared_ptr<const Captured>> read(ReadRequest file) const {
    file.follow_links = request_.follow_links;
    Queue<ReadRequest> one(std::vector{std::move(file)});
    CapturingSink sink;
    STAGE_TRY(source_.get(one, sink, cancel_));
    STAGE_TRY(sink.outcome);
    return std::make_shared<const Captured>(std::move(sink.file));
  }

  Status add_part(std::string_view suffix, Capture& capture) const {
    const bool is_wanted = request_.suffixes.contains(suffix);
    const bool is_index = suffix == sqlite::kIndexSuffix;
    if (is_index && !is_wanted) return {};
    const auto part = read({.path = request_.path + std::string(suffix), .may_grow = true});
    // SQLite makes the index again.
    if (part.is(ErrorKind::not_found) || (is_index && part.is(ErrorKind::changed))) return {};
    STAGE_TRY(part);
    if (is_wanted) capture.emplace(suffix, *part);
    return is_wanted || (*part)->entry.stamp.size == 0 ? Status{} : changed_while_read();
  }

  Transport& source_;
  const CaptureRequest& request_;
  const Cancel& cancel_;
};

}  // namespace

Result<Capture> capture_database(Transport& source, const CaptureRequest& request,
                                 const Cancel& cancel) {
  const auto deadline = Steady::now() + kLongestCapturing;
  for (int tries = 0;
       tries < kFewestCaptureTries || (tries < kMostCaptureTries && Steady::now() < deadline);
       ++tries) {
    auto capture = Capturer(source, request, cancel).try_once();
    if (!capture.is(ErrorKind::changed)) return capture;
    if (!cancel.sleep_until(Steady::now() + kBetweenCaptures)) return cancelled_error();
  }
  return Error{ErrorKind::changed,
               "this database never rested for long enough to be read, so any earlier copy stays",
               "run this again, or let sqlite3's .backup make a copy"};
}

bool is_a_database(Transport& place, const std::string& path, const Cancel& cancel) {
  const auto start = read_start(place, path, sqlite::kMagicSize, cancel);
  return start && sqlite::kFormat.recognises(*start);
}

}  // namespace stage
