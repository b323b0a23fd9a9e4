#include "transports/local/put.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <unordered_map>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/platform/file_times.hpp"
#include "base/platform/flush.hpp"
#include "transports/local/posix.hpp"
#include "transports/local/slow_disk.hpp"

namespace stage::local {
namespace {

/// An fsync stalls the writer, so progress is flushed to disk only this often.
constexpr Millis kSyncInterval{500};

Status sync_folder(const std::string& path) {
  STAGE_ASSIGN(const Fd folder, open_file(path, O_RDONLY | O_DIRECTORY));
  return flush_to_disk(folder.get());
}

/// One file on its way from a temporary name to its own.
class IncomingFile {
public:
  IncomingFile(JobId job, WriteTarget target, WriteSink& sink)
      : job_(job), target_(std::move(target)), sink_(sink), length_(target_.resume_at) {}

  std::mutex turn;

  void take(const Piece& piece) {
    if (done_) return;
    if (piece.then == Piece::Then::discard) return fail(cancelled_error());
    if (const Status written = write(piece); !written) {
      return fail(written.error(), target_.resumable && written.is(ErrorKind::no_space));
    }
    if (piece.then != Piece::Then::publish) return;
    auto published = publish();
    if (!published) return fail(published.error());
    done_ = true;
    sink_.on_done(job_, std::move(published));
  }

  /// The stream ended without this file's last piece.
  void abandon() {
    if (done_ || !file_) return;
    if (!target_.resumable || !make_safe()) remove_temporary();
  }

private:
  Status open() {
    const bool resuming = target_.resume_at > 0;
    STAGE_ASSIGN(file_, open_file(target_.temporary,
                                  O_WRONLY | O_NOFOLLOW | (resuming ? 0 : O_CREAT | O_EXCL),
                                  (target_.mode & 0777) | 0600));
    if (!resuming) return {};
    return checked(::lseek(file_.get(), static_cast<off_t>(length_), SEEK_SET));
  }

  Status keep(std::uint64_t size) {
    const Fd base(open_noatime(target_.base->path, O_NOFOLLOW | O_NONBLOCK));
    const auto data = read_at(base.get(), length_, size);
    const auto after = entry_of(base.get());
    if (!data || data->size() != size || !after || after->stamp != target_.base->stamp)
      return base_unusable();
    length_ += size;
    return write_all(file_.get(), *data);
  }

  Status write(const Piece& piece) {
    if (!file_) STAGE_TRY(open());
    created_ = true;
    length_ += piece.hole;
    if (piece.hole > 0)
      STAGE_TRY(checked(::lseek(file_.get(), static_cast<off_t>(length_), SEEK_SET)));
    if (piece.kept > 0) STAGE_TRY(keep(piece.kept));
    const std::string_view data = piece.data;
    STAGE_TRY(write_all(file_.get(), data));
    length_ += data.size();
    sink_.on_written(data.size());
    if (!target_.resumable || length_ / kBlockSize == (length_ - data.size()) / kBlockSize)
      return {};
    start_flushing(file_.get());
    return Steady::now() >= next_sync_ ? make_safe() : Status{};
  }

  Status make_safe() {
    STAGE_TRY(flush_to_disk(file_.get()));
    sink_.on_safe(job_, length_ / kBlockSize * kBlockSize);
    next_sync_ = Steady::now() + kSyncInterval;
    return {};
  }

  Result<Outcome> publish() {
    if (target_.base && !sink_.check_copies({job_})[0]) return base_unusable();
    Outcome outcome{.refused = set_mode_and_time(file_.get(), target_.mode, target_.mtime)};
    if (target_.durable || target_.resumable) STAGE_TRY(flush_to_disk(file_.get()));
    STAGE_TRY(file_.close());
    STAGE_TRY(local::publish(target_.temporary, target_.path, target_.replaced_stamp()));
    // Some file systems cannot sync a folder, and the file is in place either way.
    if (target_.durable) (void)sync_folder(std::string(parent_of(target_.path)));
    STAGE_ASSIGN(outcome.entry, entry_at(AT_FDCWD, target_.path));
    return outcome;
  }

  void remove_temporary() {
    if (created_ || target_.resume_at > 0) ::unlink(target_.temporary.c_str());
    if (target_.resumable) sink_.on_safe(job_, 0);
  }

  void fail(const Error& error, bool keep_progress = false) {
    done_ = true;
    if (!keep_progress || length_ < kBlockSize || !make_safe() || !file_.close()) {
      remove_temporary();
    }
    sink_.on_done(job_, error);
  }

  JobId job_;
  WriteTarget target_;
  WriteSink& sink_;
  Fd file_;
  std::uint64_t length_;
  Steady::time_point next_sync_;
  bool created_ = false;
  bool done_ = false;
};

}  // namespace

Status put_files(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) {
  std::mutex intake;
  std::unordered_map<JobId, std::shared_ptr<IncomingFile>> unfinished;
  const auto work = [&] {
    for (;;) {
      std::unique_lock taking(intake);
      const auto piece = pieces.pop(cancel);
      if (!piece) return;
      const auto file = piece->target ? std::make_shared<IncomingFile>(
                                            piece->job, std::move(*piece->target), sink)
                                      : unfinished.at(piece->job);
      if (piece->then == Piece::Then::more) {
        unfinished.emplace(piece->job, file);
      } else {
        unfinished.erase(piece->job);
      }
      // Taken before the next piece can be, so that a file's pieces keep their order.
      const std::lock_guard turn(file->turn);
      taking.unlock();
      file->take(*piece);
    }
  };
  Status status = run_workers(work, cancel, kCallsInFlight);
  for (const auto& [job, file] : unfinished) file->abandon();
  return status;
}

}  // namespace stage::local
