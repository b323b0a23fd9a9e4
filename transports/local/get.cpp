#include "transports/local/get.hpp"

#include <fcntl.h>

#include "base/files.hpp"
#include "base/platform/file_times.hpp"
#include "base/platform/holes.hpp"
#include "transports/local/posix.hpp"
#include "transports/local/slow_disk.hpp"
#include "transports/read_witness.hpp"

namespace stage::local {
namespace {

constexpr std::uint64_t kPieceSize = 128 * kKiB;

/// Hands each piece of [from, to) to `take`, which returns false to stop.
Status read_range(int fd, std::uint64_t from, std::uint64_t to,
                  const std::function<bool(std::string)>& take, bool skips_holes = false) {
  for (std::uint64_t hole_end = 0; from < to;) {
    const std::size_t wanted = std::min(kPieceSize, to - from);
    if (skips_holes && from >= hole_end) hole_end = end_of_hole(fd, from, to);
    STAGE_ASSIGN(std::string data,
                 from + wanted <= hole_end ? std::string(wanted, '\0') : read_at(fd, from, wanted));
    if (data.size() < wanted) return changed_while_read();
    from += wanted;
    if (!take(std::move(data))) return cancelled_error();
  }
  return {};
}

}  // namespace

Status get_file(const ReadRequest& request, ReadSink& sink, const Cancel& cancel) {
  // Without O_NONBLOCK, a FIFO that took the file's name since the scan would hang us.
  const Fd file(open_noatime(request.path, O_NONBLOCK | (request.follow_links ? 0 : O_NOFOLLOW)));
  STAGE_TRY(checked(file.get()));
  STAGE_ASSIGN(Entry opened, entry_of(file.get()));
  if (opened.kind != Kind::file) return no_longer_a_file();

  if (request.length) {
    sink.on_open(request.job, opened, request.resume_at);
    return read_range(file.get(), request.resume_at, request.resume_at + *request.length,
                      [&](std::string data) {
                        return sink.on_data(request.job, std::move(data)) && !cancel.requested();
                      });
  }
  ReadWitness witness(request, opened);
  if (witness.to_read_before() > 0) {
    STAGE_TRY(read_range(file.get(), 0, witness.to_read_before(), [&](const std::string& data) {
      witness.add_before(data);
      return !cancel.requested();
    }));
    STAGE_ASSIGN(opened, entry_of(file.get()));
    witness.start(opened);
  }
  const std::uint64_t start = opened.stamp == request.seen.stamp ? request.resume_at : 0;
  sink.on_open(request.job, opened, start);
  const auto deliver = [&](std::string data) {
    witness.add(data);
    return sink.on_data(request.job, std::move(data)) && !cancel.requested();
  };
  STAGE_TRY(
      read_range(file.get(), start, opened.stamp.size, deliver,
                 opened.sparse && opened.unsettled_ms == 0 && holes_can_be_trusted(file.get())));

  STAGE_ASSIGN(const Entry after, entry_of(file.get()));
  switch (witness.judge(after.stamp)) {
    case ReadWitness::Verdict::whole: return {};
    case ReadWitness::Verdict::changed: return changed_while_read();
    case ReadWitness::Verdict::read_again: break;
  }
  STAGE_TRY(read_range(file.get(), 0, opened.stamp.size, [&](const std::string& data) {
    witness.add_again(data);
    return !cancel.requested();
  }));
  return witness.readings_agree() ? Status{} : changed_while_read();
}

Status get_files(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) {
  const auto work = [&] {
    while (const auto request = files.pop(cancel)) {
      sink.on_end(request->job, get_file(*request, sink, cancel));
    }
  };
  return run_workers(work, cancel, kCallsInFlight);
}

}  // namespace stage::local
