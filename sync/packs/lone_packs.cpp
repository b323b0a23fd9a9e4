#include "sync/packs/lone_packs.hpp"

#include <future>

#include "sync/packs/tar_writing.hpp"

namespace stage::backup {
namespace {

constexpr std::uint32_t kLoneFrameSize = kMiB;

/// A kill costs up to one part, and each is a file under a quota.
std::uint64_t part_size_for(std::uint64_t file_size) {
  return std::clamp(file_size / 16 / kBlockSize * kBlockSize, 32 * kMiB, 256 * kMiB);
}

/// One file on its way.
struct Enclosing {
  JobId id = 0;
  std::uint64_t size = 0;
  bool is_resumable = false;
  std::atomic<bool> has_failed = false;

  // The side that takes pieces.
  std::string stem;
  std::uint16_t mode = 0;
  std::uint64_t position = 0;
  std::uint64_t part_end = 0;
  std::optional<PartEncoder> encoder;
  std::unique_ptr<WriteTarget> unsent_target;
  std::optional<JobId> open_write;

  // Both sides, under the lock.
  std::vector<PackPart> parts;
  /// The parts before the last, and the index, that have yet to land.
  int unanswered = 0;

  // The side that takes answers.
  std::map<std::size_t, std::uint64_t> landed_early;
  std::optional<JobId> waiting_write;  ///< Of the last part.
  bool has_ended = false;
  bool is_reported = false;
};

using EnclosingPtr = std::shared_ptr<Enclosing>;

struct PackWrite {
  enum class Of : std::uint8_t { part, index, last_part };
  EnclosingPtr file;
  Of of;
  std::string path;
  std::size_t number = 0;     ///< Of a part, from 0.
  std::uint64_t reaches = 0;  ///< In the file.
};

}  // namespace

/// Pieces are encoded on the caller's thread. Answers are taken on another, as they lead to more
/// pieces, for which the place's own thread must not wait.
class LonePacks::Packer final : private WriteSink {
public:
  Packer(LonePacks& packs, WriteSink& sink, const Cancel& cancel)
      : packs_(packs),
        form_(packs.style_.form),
        mutex_(packs.mutex_),
        sink_(sink),
        stop_(&cancel) {}

  Status run(Queue<Piece>& pieces, const Cancel& cancel) {
    auto putting = std::async(std::launch::async, [&] {
      Status status = packs_.next_.put(stored_, *this, cancel);
      stop_.request();
      stored_.close();
      answers_.close();
      return status;
    });
    auto answering = std::async(std::launch::async, [this] {
      const Cancel never;
      while (const auto answer = answers_.pop(never)) (*answer)();
    });
    while (auto piece = pieces.pop(stop_)) take(std::move(*piece));
    for (std::unique_lock lock(mutex_); ending_ > 0 && !stop_.requested();)
      ended_.wait_for(lock, kCancelPoll);
    stored_.close();
    return putting.get();
  }

private:
  void take(Piece piece) {
    if (piece.target) open_[piece.job] = std::make_shared<Enclosing>();
    const EnclosingPtr file = open_.at(piece.job);
    Status status = piece.target ? begin(file, piece.job, *piece.target) : Status{};
    if (status && !file->has_failed && piece.then != Piece::Then::discard)
      status = add(file, piece);
    if (!status) {
      file->has_failed = true;
      answers_.push([this, file, status] { fail(*file, status.error()); });
    }
    if (piece.then == Piece::Then::more) return;
    open_.erase(piece.job);
    ++ending_;
    const bool is_whole = piece.then == Piece::Then::publish;
    answers_.push(
        [this, file, is_whole, write = file->unsent_target ? std::nullopt : file->open_write] {
          file->has_ended = true;
          file->waiting_write = write;
          const bool was_reported = file->is_reported;
          if (!is_whole) fail(*file, cancelled_error());
          release(*file);
          if (was_reported) count_ended();
        });
  }

  Status begin(const EnclosingPtr& file, JobId job, const WriteTarget& target) {
    std::unique_lock lock(mutex_);
    auto& [pack, begun, item, has_failed] = packs_.expected_.at(job);
    if (begun && target.resume_at > 0) {
      std::tie(pack.stem, pack.shape, pack.files) =
          std::tie(begun->stem, begun->shape, begun->files);
    } else if (begun) {
      for (const auto& [path, entry] : begun->files) packs_.given_up_.push_back(path);
    }
    file->id = job;
    file->size = target.size;
    file->is_resumable = target.resumable;
    file->stem = pack.stem;
    file->mode = packs_.style_.mode & pack.widest_mode;
    file->position = target.resume_at;
    file->parts = pack.shape.parts;
    pack.member.stamp = {target.size, target.mtime};
    STAGE_ASSIGN(const std::string start, tar_start(pack.member));
    pack.member.offset = start.size();
    lock.unlock();
    STAGE_TRY(open_part(file));
    return encode(*file, target.resume_at == 0 ? start : "", false);
  }

  JobId note_write(PackWrite write) {
    const std::lock_guard lock(mutex_);
    if (write.of != PackWrite::Of::last_part) ++write.file->unanswered;
    writes_.emplace(next_write_, std::move(write));
    return next_write_++;
  }

  [[nodiscard]] std::unique_ptr<WriteTarget> target_for(const Enclosing& file,
                                                        const std::string& path,
                                                        std::uint64_t size) const {
    auto target = std::make_unique<WriteTarget>(packs_.style_.target(path));
    target->mode = file.mode;
    target->size = size;
    return target;
  }

  Status open_part(const EnclosingPtr& file) {
    STAGE_ASSIGN(file->encoder, PartEncoder::start(form_, kLoneFrameSize));
    const std::uint64_t part_size = part_size_for(file->size);
    file->part_end = std::min(file->position + part_size, file->size);
    const bool is_last = file->part_end == file->size;
    const std::size_t number = file->parts.size();
    const std::string path =
        file->stem + (is_last ? form_.tar_suffix() : form_.part_suffix(number + 1));
    file->unsent_target = target_for(*file, path, file->part_end - file->position);
    file->open_write = note_write({file, is_last ? PackWrite::Of::last_part : PackWrite::Of::part,
                                   path, number, file->part_end});
    return {};
  }

  Status encode(Enclosing& file, std::string_view plain, bool ends_the_part) {
    STAGE_ASSIGN(std::string data, file.encoder->add(plain, ends_the_part));
    if (data.empty()) return {};
    if (const std::lock_guard lock(mutex_); ends_the_part)
      file.parts.push_back(file.encoder->part());
    const bool is_done = ends_the_part && file.part_end < file.size;
    const std::size_t weight = data.size();
    stored_.push({.job = *file.open_write,
                  .target = std::move(file.unsent_target),
                  .data = std::move(data),
                  .then = is_done ? Piece::Then::publish : Piece::Then::more,
                  .last_data = ends_the_part},
                 weight);
    if (is_done) file.open_write.reset();
    return {};
  }

  Status add(const EnclosingPtr& file, const Piece& piece) {
    for (std::string_view data = piece.data; !data.empty();) {
      const std::string_view some = data.substr(0, file->part_end - file->position);
      if (some.empty()) return changed_while_read();
      data.remove_prefix(some.size());
      file->position += some.size();
      const bool ends_the_part = file->position == file->part_end && file->part_end < file->size;
      STAGE_TRY(encode(*file, some, ends_the_part));
      if (ends_the_part) STAGE_TRY(open_part(file));
    }
    sink_.on_written(piece.data.size());
    if (piece.then == Piece::Then::more) return {};
    if (file->position != file->size) return changed_while_read();
    STAGE_TRY(encode(*file, tar_end(file->size), true));
    return send_index(file);
  }

  Status send_index(const EnclosingPtr& file) {
    const LonePack lone = packs_.pack_of(file->id);
    const Pack pack{.members = {lone.member},
                    .shape = std::make_shared<PackShape>(PackShape{file->parts}),
                    .is_tied = lone.is_tied};
    STAGE_ASSIGN(std::string bytes, index_bytes(pack, packs_.style_.index_version));
    const std::string path = file->stem + form_.index_suffix();
    auto target = target_for(*file, path, bytes.size());
    stored_.push({note_write({file, PackWrite::Of::index, path}), std::move(target),
                  std::move(bytes), Piece::Then::publish});
    return {};
  }

  void on_written(std::uint64_t /*bytes*/) override {}
  void on_safe(JobId /*job*/, std::uint64_t /*length*/) override {}
  void on_done(JobId job, Result<Outcome> outcome) override {
    answers_.push([this, job, outcome = std::move(outcome)] { answered(job, outcome); });
  }

  void answered(JobId job, const Result<Outcome>& outcome) {
    std::unique_lock lock(mutex_);
    const PackWrite write = std::move(writes_.extract(job).mapped());
    Enclosing& file = *write.file;
    if (write.of != PackWrite::Of::last_part && outcome) --file.unanswered;
    const std::uint64_t safe = outcome ? note_landed(write, outcome->entry) : 0;
    lock.unlock();
    // A run that is stopping keeps the parts that have landed.
    if (ends_the_run(outcome) || file.is_reported) return;
    if (safe > 0 && safe < file.size && file.is_resumable) sink_.on_safe(file.id, safe);
    if (!outcome) {
      fail(file, outcome.error());
    } else if (write.of == PackWrite::Of::last_part) {
      report(file, outcome);
    }
    release(file);
  }

  /// Gives how much of the file has now landed without a gap, if that is more than before.
  std::uint64_t note_landed(const PackWrite& write, const Entry& entry) {
    Enclosing& file = *write.file;
    LonePack& pack = packs_.expected_.at(file.id).pack;
    pack.files.emplace(write.path, entry);
    if (write.of != PackWrite::Of::index) file.landed_early.emplace(write.number, write.reaches);
    std::uint64_t safe = 0;
    while (const auto next = file.landed_early.extract(pack.shape.parts.size())) {
      pack.shape.parts.push_back(file.parts[next.key()]);
      safe = next.mapped();
    }
    return safe;
  }

  /// The last part gets its name only once all else is there.
  void release(Enclosing& file) {
    if (const std::lock_guard lock(mutex_);
        !file.waiting_write || (file.unanswered > 0 && !file.is_reported))
      return;
    stored_.push({*std::exchange(file.waiting_write, std::nullopt), nullptr, "",
                  file.is_reported ? Piece::Then::discard : Piece::Then::publish});
  }

  void fail(Enclosing& file, const Error& cause) {
    if (file.is_reported) return;
    file.has_failed = true;
    if (file.is_resumable) sink_.on_safe(file.id, 0);
    report(file, cause);
  }

  void report(Enclosing& file, Result<Outcome> outcome) {
    file.is_reported = true;
    if (const std::lock_guard lock(mutex_); !outcome)
      packs_.expected_.at(file.id).has_failed = true;
    release(file);
    sink_.on_done(file.id, std::move(outcome));
    if (file.has_ended) count_ended();
  }

  void count_ended() {
    const std::lock_guard lock(mutex_);
    --ending_;
    ended_.notify_all();
  }

  LonePacks& packs_;
  const PackForm& form_;
  std::mutex& mutex_;
  WriteSink& sink_;
  Cancel stop_;
  Queue<Piece> stored_{kBlockSize};
  Queue<std::function<void()>> answers_;
  std::unordered_map<JobId, EnclosingPtr> open_;
  std::unordered_map<JobId, PackWrite> writes_;
  JobId next_write_ = 0;
  /// Files whose last piece has come, and that are not done.
  std::atomic<std::size_t> ending_ = 0;
  std::condition_variable ended_;
};

void LonePacks::expect(JobId job, LonePack fresh, std::optional<LonePack> begun) {
  const std::lock_guard lock(mutex_);
  expected_.emplace(job, Expected{std::move(fresh), std::move(begun)});
}

void LonePacks::describe(JobId job, const Item& item) {
  const std::lock_guard lock(mutex_);
  expected_.at(job).item = item;
}

LonePack LonePacks::pack_of(JobId job) const {
  const std::lock_guard lock(mutex_);
  const Expected& expected = expected_.at(job);
  LonePack pack = expected.pack;
  if (expected.item) pack.member = {*expected.item, pack.member.offset};
  return pack;
}

std::vector<std::string> LonePacks::leftovers() const {
  std::vector<std::string> paths = given_up_;
  for (const auto& [job, expected] : expected_) {
    for (const auto& [path, entry] : expected.pack.files) {
      if (expected.has_failed) paths.push_back(path);
    }
  }
  return paths;
}

Status LonePacks::put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) {
  return Packer(*this, sink, cancel).run(pieces, cancel);
}

}  // namespace stage::backup
