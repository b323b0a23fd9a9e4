#include "transports/drive/get.hpp"

#include <deque>
#include "transports/http/ranges.hpp"
#include "transports/http/workers.hpp"

namespace stage::drive {
namespace {

constexpr http::RangeReader::Limits kRanges{
    .range_size = 8 * kMiB, .ranges_of_a_file = 4, .read_ahead = 64 * kMiB};

class Getter {
public:
  Getter(Drive& drive, ReadSink& sink) : drive_(drive), sink_(sink), ranges_(sink, kRanges) {}

  Status serve(const ReadRequest& request, const Cancel& cancel) {
    Status outcome = get(request, cancel);
    // So that a second try starts from what is there now.
    if (const auto file = outcome.is(ErrorKind::changed) ? drive_.folders.find(request.path, cancel)
                                                         : not_on_drive())
      (void)drive_.folders.refresh(request.path, *file, cancel);
    return ranges_.finish(request.job, std::move(outcome), cancel);
  }

private:
  Status get(const ReadRequest& request, const Cancel& cancel) {
    STAGE_ASSIGN(Node file, drive_.folders.find(request.path, cancel));
    const bool as_listed =
        request.length || (request.resume_at == 0 && request.seen.stamp == file.entry.stamp);
    if (as_listed) {
      bool opened = false;
      Status outcome = read(request, file, opened, cancel);
      if (opened || !outcome.is(ErrorKind::changed) || request.length) return outcome;
    }
    STAGE_ASSIGN(file, drive_.folders.refresh(request.path, file, cancel));
    bool opened = false;
    return read(request, file, opened, cancel);
  }

  // The file may change between ranges, so only the checksum shows that they are of one version.
  Status read(const ReadRequest& request, const Node& file, bool& opened, const Cancel& cancel) {
    if (file.of_a_later_version) return written_by_a_later_stage();
    if (file.entry.kind != Kind::file) return no_longer_a_file();
    const std::uint64_t start =
        request.length || request.seen.stamp == file.entry.stamp ? request.resume_at : 0;
    const std::uint64_t end = request.length ? start + *request.length : file.entry.stamp.size;
    const bool is_whole = start == 0 && !request.length;
    Md5 sum;
    std::uint64_t position = start;
    const auto take = [&](std::string data) -> Status {
      position += data.size();
      if (is_whole) sum.add(data);
      if (is_whole && position == end && sum.finish_hex() != file.md5) return changed_while_read();
      if (!std::exchange(opened, true)) sink_.on_open(request.job, file.entry, start);
      return ranges_.hand_over(request.job, std::move(data));
    };
    const auto fetch = [&](std::uint64_t offset, std::uint64_t size, const Cancel& stop) {
      return drive_.items.read(file.id, offset, size, stop);
    };
    STAGE_TRY(start >= end ? take("") : ranges_.read(start, end, fetch, take, cancel));
    if (is_whole || request.length) return {};
    STAGE_ASSIGN(const Node now, drive_.folders.refresh(request.path, file, cancel));
    return now.md5 == file.md5 ? Status{} : changed_while_read();
  }

  Drive& drive_;
  ReadSink& sink_;
  http::RangeReader ranges_;
};

}  // namespace

Status get_files(Drive& drive, Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) {
  Getter getter(drive, sink);
  return http::for_each_in<ReadRequest>(
      files, cancel,
      [&](const ReadRequest& request, const Cancel& stop) { return getter.serve(request, stop); });
}

}  // namespace stage::drive
