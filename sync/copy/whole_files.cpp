#include "sync/copy/whole_files.hpp"

#include <future>

#include "sync/safety/checks.hpp"

namespace stage {
namespace {

constexpr std::size_t kPieceSize = 128 * kKiB;

class OneReader final : public ReadSink {
public:
  explicit OneReader(const std::function<bool(std::string)>& take) : take_(take) {}
  void on_open(JobId /*job*/, const Entry& /*opened*/, std::uint64_t /*offset*/) override {}
  bool on_data(JobId /*job*/, std::string data) override { return take_(std::move(data)); }
  void on_end(JobId /*job*/, Status status) override { outcome = std::move(status); }

  Status outcome = cancelled_error();

private:
  const std::function<bool(std::string)>& take_;
};

class OneWriter final : public WriteSink {
public:
  void on_written(std::uint64_t /*bytes*/) override {}
  void on_safe(JobId /*job*/, std::uint64_t /*length*/) override {}
  void on_done(JobId /*job*/, Result<Outcome> result) override {
    outcome = std::move(result);
    on_end();
  }

  std::function<void()> on_end = [] {};
  Result<Outcome> outcome = cancelled_error();
};

}  // namespace

Status read_through(Transport& place, ReadRequest request,
                    const std::function<bool(std::string)>& take, const Cancel& cancel) {
  Queue<ReadRequest> one(std::vector{std::move(request)});
  OneReader reader(take);
  STAGE_TRY(place.get(one, reader, cancel));
  return reader.outcome;
}

Result<std::string> read_whole(Transport& place, const std::string& path, std::size_t limit,
                               const Cancel& cancel) {
  std::string content;
  const auto take = [&](const std::string& data) {
    content += data;
    return content.size() <= limit;
  };
  const Status read = read_through(place, {.path = path, .follow_links = true}, take, cancel);
  if (content.size() > limit) {
    return Error{ErrorKind::failed, "it is larger than the limit of " + format_bytes(limit)};
  }
  STAGE_TRY(read);
  return content;
}

Result<std::string> read_start(Transport& place, const std::string& path, std::size_t length,
                               const Cancel& cancel) {
  std::string start;
  const auto take = [&](const std::string& data) {
    start.append(data, 0, length - start.size());
    return start.size() < length;
  };
  const Status read = read_through(place, {.path = path, .follow_links = true}, take, cancel);
  if (start.size() < length) STAGE_TRY(read);
  return start;
}

Result<Outcome> write_whole(Transport& place, WriteTarget target, std::string_view content,
                            const Cancel& cancel) {
  target.size = content.size();
  std::vector<Piece> pieces;
  do {
    pieces.push_back({.data = std::string(content.substr(0, kPieceSize))});
    content.remove_prefix(pieces.back().data.size());
  } while (!content.empty());
  pieces.front().target = std::make_unique<WriteTarget>(std::move(target));
  pieces.back().then = Piece::Then::publish;
  Queue<Piece> queue(std::move(pieces));
  OneWriter writer;
  STAGE_TRY(place.put(queue, writer, cancel));
  return writer.outcome;
}

Result<Outcome> write_stream(Transport& place, const WriteTarget& target,
                             const std::function<Result<std::string>()>& next, const Cancel& cancel,
                             std::optional<std::uint64_t> exact_size) {
  Queue<Piece> pieces(kBlockSize);
  OneWriter writer;
  writer.on_end = [&] { pieces.close(); };
  auto writing = std::async(std::launch::async, [&] {
    Status status = place.put(pieces, writer, cancel);
    pieces.close();
    return status;
  });
  Result<std::string> data = std::string();
  std::uint64_t written = 0;
  for (auto first = std::make_unique<WriteTarget>(target);; first = nullptr) {
    data = cancel.requested() ? cancelled_error() : next();
    const auto then = !data           ? Piece::Then::discard
                      : data->empty() ? Piece::Then::publish
                                      : Piece::Then::more;
    const std::size_t weight = data ? data->size() : 0;
    const bool is_last = (written += weight) == exact_size;
    if (!pieces.push({0, std::move(first), data ? std::move(*data) : "", then, is_last}, weight) ||
        then != Piece::Then::more)
      break;
  }
  pieces.close();
  STAGE_TRY(writing.get());
  STAGE_TRY(data);
  return writer.outcome;
}

Result<Outcome> apply_one(Transport& place, Change change, const Cancel& cancel) {
  Result<Outcome> outcome = cancelled_error();
  STAGE_TRY(place.apply(
      {std::move(change)},
      [&](std::size_t, Result<Outcome> result) { outcome = std::move(result); }, cancel));
  return outcome;
}

Status tidy_up(Transport& place, std::vector<Change> changes, const Cancel& cancel) {
  for (Change& change : changes) change.permanent = true;
  return place.apply(
      changes, [](std::size_t, const Result<Outcome>&) {}, cancel);
}

Status remove_own_files(Transport& place, const std::vector<std::string>& paths,
                        const Cancel& cancel) {
  std::vector<Change> removals;
  for (const std::string& path : paths) {
    if (const auto file = Checks::own_file(path)) removals.push_back(Change::remove(*file));
  }
  return tidy_up(place, std::move(removals), cancel);
}

}  // namespace stage
