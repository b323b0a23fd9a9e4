#include "transports/sftp/put.hpp"

#include <algorithm>
#include <list>

#include "transports/sftp/helper/small_writes.hpp"
#include "transports/sftp/publish.hpp"

namespace stage::sftp {
namespace {

constexpr std::size_t kMostFiles = 8000;
/// A check costs a command, however many files it is for.
constexpr std::size_t kFilesInACheck = 500;

/// What becomes of the part of a failed file that was already written.
enum class Progress { keep, discard };

/// Up to a block of one file, opened, written and closed on one lane. A small file is one
/// segment; a large one is spread over the lanes, and is safe up to its first unfinished segment.
struct Segment {
  Claim claim;
  std::uint64_t end = 0;
  /// Data that came before the handle, with its offsets.
  std::vector<std::pair<std::uint64_t, Piece>> waiting;
  std::uint64_t kept = 0;  ///< If not 0, the server is to copy this much from the base instead.
  std::optional<std::string> base_handle;
  std::optional<std::string> handle;
  int unanswered = 0;
  bool open_sent = false;
  bool sealed = false;  ///< It gets no more data.
  bool closing = false;
  bool sound = true;
};

struct File {
  JobId job = 0;
  WriteTarget target;
  std::list<Segment> segments;
  std::uint64_t length = 0;
  std::uint64_t safe = 0;
  LaneId lane = 0;
  int segments_made = 0;
  bool exists = false;
  bool complete = false;  ///< Its last piece has come.
  bool metadata_sent = false;
  bool has_copied_parts = false;
  bool gap = false;  ///< A segment failed, so a resume cannot start past it.
  bool concluded = false;
  std::optional<Error> refused;
  std::optional<Error> failure;
  bool keep_progress = true;
};

using FilePtr = std::shared_ptr<File>;

class Uploader {
public:
  Uploader(Pipeline& pipeline, Queue<Piece>& pieces, WriteSink& sink)
      : pipeline_(pipeline), pieces_(pieces), sink_(sink) {}

  bool refill() {
    // Go over the limit if nothing is in flight: no reply would free room, and the open files may
    // be waiting for the next piece.
    while (pipeline_.idle() || (buffered_ + small_.bytes() < pipeline_.write_window() &&
                                files_ < kMostFiles && pipeline_.can_claim())) {
      auto piece = pieces_.try_pop();
      if (!piece) break;
      small_.suits(*piece) ? small_.add(std::move(*piece)) : take(std::move(*piece));
    }
    small_.send_some(/*is_the_last=*/pieces_.drained());
    if (pipeline_.idle() || unchecked_.size() >= kFilesInACheck) check_copies();
    if (!pieces_.drained()) return false;
    stop_unfinished();
    return true;
  }

  void stop_unchecked() {
    for (const FilePtr& file : std::exchange(unchecked_, {})) {
      file->failure = cancelled_error();
      clean_up(*file);
    }
  }

  void stop_unfinished() {
    for (const auto& [job, file] : std::exchange(unfinished_, {})) {
      fail(*file, cancelled_error(), Progress::keep);
      advance(file);
    }
  }

private:
  void take(Piece piece) {
    const FilePtr file = piece.target ? begin(piece) : unfinished_.at(piece.job);
    if (piece.then == Piece::Then::more) {
      unfinished_.try_emplace(piece.job, file);
    } else {
      unfinished_.erase(piece.job);
    }
    if (piece.then == Piece::Then::discard) fail(*file, cancelled_error(), Progress::discard);
    if (!file->failure && piece.hole > 0) add_hole(*file, piece.hole);
    if (!file->failure && piece.kept > 0) add_kept(*file, piece.kept);
    file->complete = piece.then == Piece::Then::publish;
    if (!file->failure && (piece.length() > 0 || file->segments_made == 0))
      add_data(*file, std::move(piece));
    advance(file);
  }

  FilePtr begin(Piece& piece) {
    ++files_;
    auto file = std::make_shared<File>(File{piece.job, std::move(*piece.target)});
    file->length = file->safe = file->target.resume_at;
    file->exists = file->target.resume_at > 0;
    file->has_copied_parts = file->exists && file->target.base;
    if (in_one_go_) file->target.resumable = false;
    if (in_one_go_ && file->exists)
      fail(*file, {ErrorKind::damaged, "this server cannot continue a file", "rerun"},
           Progress::discard);
    return file;
  }

  Segment& add_segment(File& file, std::uint64_t bytes) {
    if (!file.segments.empty()) file.segments.back().sealed = true;
    Segment& segment = file.segments.emplace_back(Segment{pipeline_.claim(bytes)});
    file.lane = segment.claim.lane;
    ++file.segments_made;
    return segment;
  }

  static void add_hole(File& file, std::uint64_t size) {
    const std::uint64_t before = std::exchange(file.length, file.length + size);
    if (!file.segments.empty() && before / kBlockSize != file.length / kBlockSize)
      file.segments.back().sealed = true;
  }

  void add_kept(File& file, std::uint64_t size) {
    Segment& segment = add_segment(file, size);
    file.has_copied_parts = true;
    segment.kept = size;
    segment.end = file.length += size;
    segment.sealed = true;
  }

  void add_data(File& file, Piece piece) {
    if (file.segments.empty() || file.segments.back().sealed) {
      add_segment(file,
                  std::min(std::max(file.target.size, file.length) - file.length, kBlockSize));
    }
    Segment& segment = file.segments.back();
    const std::uint64_t before = std::exchange(file.length, file.length + piece.length());
    segment.end = file.length;
    // The handle can be closed before Piece::Then::publish comes, unless metadata is set through
    // it.
    segment.sealed = !in_one_go_ && (before / kBlockSize != file.length / kBlockSize ||
                                     (piece.last_data && file.segments_made > 1));
    buffered_ += piece.length();
    segment.waiting.emplace_back(before, std::move(piece));
  }

  /// Sends whatever the file's state allows. Every answer leads back here.
  void advance(const FilePtr& file) {
    for (Segment& segment : file->segments) {
      segment.sealed |= file->complete || file->failure;
      if (file->failure) drop_waiting(segment);
      const bool may_open = file->exists || &segment == &file->segments.front();
      if (!segment.open_sent && may_open && !file->failure) open(file, segment);
      if (segment.base_handle && (segment.handle || file->failure)) copy_from_base(file, segment);
      if (!segment.handle || segment.closing || (segment.kept > 0 && !file->failure)) continue;
      segment.sound &= segment.kept == 0;
      write_waiting(file, segment);
      if (segment.sealed) close(file, segment);
    }
    retire_segments(*file);
    if (!file->segments.empty() || !(file->complete || file->failure)) return;
    if (std::exchange(file->concluded, true)) return;
    if (file->failure) return clean_up(*file);
    file->has_copied_parts ? unchecked_.push_back(file) : set_metadata(file);
  }

  // The base may have been damaged, and OpenSSH answers OK when a copy's last write fails.
  void check_copies() {
    if (unchecked_.empty()) return;
    const std::vector<FilePtr> files = std::exchange(unchecked_, {});
    std::vector<JobId> jobs(files.size());
    std::ranges::transform(files, jobs.begin(), &File::job);
    const std::vector<bool> are_right = sink_.check_copies(jobs);
    for (std::size_t i = 0; i < files.size(); ++i)
      are_right[i] ? set_metadata(files[i]) : discard(*files[i], base_unusable());
  }

  void discard(File& file, Error cause) {
    file.failure = std::move(cause);
    file.keep_progress = false;
    clean_up(file);
  }

  template <class... Fields>
  void ask(const FilePtr& file, Segment& segment, Type type,
           void (Uploader::*answered)(File&, Segment&, Reply&), const Fields&... fields) {
    ++segment.unanswered;
    const auto handler = [this, file, &segment, answered](Reply& reply) {
      --segment.unanswered;
      (this->*answered)(*file, segment, reply);
      if (segment.unanswered == 0 || file->failure) advance(file);
    };
    pipeline_.send(segment.claim.lane, type, handler, fields...);
  }

  void open(const FilePtr& file, Segment& segment) {
    segment.open_sent = true;
    // Without CREAT, a temporary file that has gone is an error and not a file with a hole.
    const Attributes attributes{
        file->exists ? std::nullopt
                     : std::optional<std::uint16_t>((file->target.mode & 0777) | 0600)};
    ask(file, segment, Type::open, &Uploader::on_open, file->target.temporary,
        file->exists ? kOpenWrite : kOpenNew, attributes);
    if (segment.kept > 0)
      ask(file, segment, Type::open, &Uploader::on_base_open, file->target.base->path, kOpenRead,
          Attributes{});
  }

  void on_base_open(File& file, Segment& segment, Reply& reply) {
    auto handle = reply.handle();
    if (handle)
      segment.base_handle = std::move(*handle);
    else
      fail(file, base_unusable(), Progress::discard);
  }

  void copy_from_base(const FilePtr& file, Segment& segment) {
    const std::string base = *std::exchange(segment.base_handle, std::nullopt);
    if (!file->failure) {
      const std::uint64_t size = std::exchange(segment.kept, 0);
      ask(file, segment, Type::extended, &Uploader::on_copied, kCopyData, base, segment.end - size,
          size, *segment.handle, segment.end - size);
      ask(file, segment, Type::fstat, &Uploader::on_base_seen, base);
    }
    pipeline_.send_and_forget(segment.claim.lane, Type::close, base);
  }

  void on_copied(File& file, Segment& /*segment*/, Reply& reply) {
    if (!reply.status()) fail(file, base_unusable(), Progress::discard);
  }

  void on_base_seen(File& file, Segment& /*segment*/, Reply& reply) {
    const auto base = reply.entry();
    if (!base || base->stamp != file.target.base->stamp)
      fail(file, base_unusable(), Progress::discard);
  }

  void on_open(File& file, Segment& segment, Reply& reply) {
    auto handle = reply.handle();
    if (!handle) {
      segment.sound = false;
      return fail(file, reply.storage_error(),
                  handle.is(ErrorKind::not_found) ? Progress::discard : Progress::keep);
    }
    segment.handle = std::move(*handle);
    file.exists = true;
  }

  void write_waiting(const FilePtr& file, Segment& segment) {
    for (auto& [offset, piece] : segment.waiting) {
      if (!piece.borrowed.empty()) {
        splice(file, segment, offset, piece);
        continue;
      }
      for (std::size_t at = 0; at < piece.data.size(); at += pipeline_.request_size()) {
        write(file, segment, offset + at,
              std::string_view(piece.data).substr(at, pipeline_.request_size()));
      }
    }
    segment.waiting.clear();
  }

  void splice(const FilePtr& file, Segment& segment, std::uint64_t offset, const Piece& piece) {
    ++segment.unanswered;
    const auto answered = [this, file, &segment, length = piece.length()](Reply& reply) {
      buffered_ -= length;
      const auto answer = helper::answer_in<std::optional<Error>>(reply);
      if (const auto failure = answer ? answer->message : answer.error()) {
        segment.sound = false;
        fail(*file, *failure,
             failure->kind == ErrorKind::damaged ? Progress::discard : Progress::keep);
      }
      if (--segment.unanswered == 0 || file->failure) advance(file);
    };
    pipeline_.send(
        segment.claim.lane, Type::extended, answered, helper::kSplice,
        helper::pack(helper::Splice{*segment.handle, offset, piece.data, piece.borrowed}));
  }

  void write(const FilePtr& file, Segment& segment, std::uint64_t offset, std::string_view data) {
    ++segment.unanswered;
    const auto written = [this, file, &segment, size = data.size()](Reply& reply) {
      buffered_ -= size;
      if (reply.status()) {
        sink_.on_written(size);
      } else {
        segment.sound = false;
        fail(*file, reply.storage_error(), Progress::keep);
      }
      if (--segment.unanswered == 0 || file->failure) advance(file);
    };
    pipeline_.send(segment.claim.lane, Type::write, written, *segment.handle, offset, data);
  }

  void drop_waiting(Segment& segment) {
    for (const auto& [offset, piece] : segment.waiting) buffered_ -= piece.length();
    segment.sound &= segment.waiting.empty();
    segment.waiting.clear();
  }

  void close(const FilePtr& file, Segment& segment) {
    segment.closing = true;
    const WriteTarget& target = file->target;
    if (file->complete && file->segments_made == 1 && !in_one_go_ && !target.resumable &&
        !file->has_copied_parts && !file->failure) {
      file->metadata_sent = true;
      ask(file, segment, Type::fsetstat, &Uploader::on_metadata, *segment.handle, metadata(target));
    }
    if ((target.durable || target.resumable) && pipeline_.extensions().fsync) {
      ask(file, segment, Type::extended, &Uploader::on_flushed, kFsync, *segment.handle);
    }
    ask(file, segment, Type::close, &Uploader::on_flushed, *segment.handle);
  }

  static Attributes metadata(const WriteTarget& target) {
    return {target.mode, target.mtime, wall_clock().seconds};
  }

  void on_metadata(File& file, Segment& /*segment*/, Reply& reply) {
    if (const Status set = reply.status(); !set) file.refused = set.error();
  }

  // NFS takes every WRITE and reports a full quota here, so none of the file is trusted then.
  void on_flushed(File& file, Segment& segment, Reply& reply) {
    if (reply.status()) return;
    segment.sound = false;
    fail(file, reply.storage_error(), Progress::discard);
  }

  void retire_segments(File& file) {
    while (!file.segments.empty()) {
      const Segment& first = file.segments.front();
      if (first.unanswered > 0 || !(first.closing || (file.failure && !first.handle))) return;
      file.gap |= !first.sound || !first.closing;
      const std::uint64_t safe = first.end / kBlockSize * kBlockSize;
      if (file.target.resumable && !file.gap && file.keep_progress && safe > file.safe) {
        file.safe = safe;
        sink_.on_safe(file.job, safe);
      }
      pipeline_.release(first.claim);
      file.segments.pop_front();
    }
  }

  static void fail(File& file, Error error, Progress progress) {
    if (file.concluded) return;
    if (!file.failure) file.failure = std::move(error);
    if (progress == Progress::discard) file.keep_progress = false;
  }

  void clean_up(const File& file) {
    if (!file.target.resumable || !file.keep_progress || file.safe == 0) {
      if (file.exists) pipeline_.send_and_forget(file.lane, Type::remove, file.target.temporary);
      if (file.target.resumable) sink_.on_safe(file.job, 0);
    }
    report(file, *file.failure);
  }

  // Only after the last CLOSE: a later write would move the time, and the mode may forbid it.
  void set_metadata(const FilePtr& file) {
    if (file->metadata_sent && !file->refused) {
      return rename(file, {.mode = file->target.mode,
                           .stamp = {file->length, kCapabilities.stored(file->target.mtime)}});
    }
    if (file->metadata_sent) return look_again(file);
    const auto set = [file](Reply& reply) {
      if (const Status status = reply.status(); !status) file->refused = status.error();
    };
    pipeline_.send(file->lane, Type::setstat, set, file->target.temporary, metadata(file->target));
    look_again(file);
  }

  void look_again(const FilePtr& file) {
    const auto seen = [this, file](Reply& reply) {
      auto entry = reply.entry();
      if (entry && entry->stamp.size == file->length) return rename(file, std::move(*entry));
      discard(*file, entry ? Error{ErrorKind::failed, "the server kept only part of it", "rerun"}
                           : entry.error());
    };
    pipeline_.send(file->lane, Type::lstat, seen, file->target.temporary);
  }

  void rename(const FilePtr& file, Entry entry) {
    const auto done = [this, file, entry = std::move(entry)](const Status& published) {
      if (published) return report(*file, Outcome{entry, file->refused});
      if (file->target.resumable) sink_.on_safe(file->job, 0);
      report(*file, published.error());
    };
    WriteTarget& target = file->target;
    const auto replaces = target.replaced_stamp();
    publish(pipeline_,
            {file->lane, std::move(target.temporary), std::move(target.path), replaces, done});
  }

  void report(const File& file, Result<Outcome> outcome) {
    --files_;
    sink_.on_done(file.job, std::move(outcome));
  }

  Pipeline& pipeline_;
  Queue<Piece>& pieces_;
  WriteSink& sink_;
  const bool in_one_go_ = pipeline_.extensions().of_a_gateway();
  helper::SmallWrites small_{pipeline_, sink_};
  std::unordered_map<JobId, FilePtr> unfinished_;
  std::vector<FilePtr> unchecked_;
  std::uint64_t buffered_ = 0;
  std::size_t files_ = 0;
};

}  // namespace

Status put_files(const std::shared_ptr<Session>& session, Queue<Piece>& pieces, WriteSink& sink,
                 const Cancel& cancel) {
  Pipeline pipeline(session);
  Uploader uploader(pipeline, pieces, sink);
  Status status = pipeline.run(
      pieces, [&] { return uploader.refill(); }, cancel);
  if (status.is(ErrorKind::cancelled)) {
    uploader.stop_unfinished();
    uploader.stop_unchecked();
    pipeline.wind_down();
  }
  return status;
}

}  // namespace stage::sftp
