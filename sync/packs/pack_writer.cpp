#include "sync/packs/pack_writer.hpp"

#include <archive.h>

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage::backup {
namespace {

constexpr std::size_t kPieceSize = 128 * kKiB;
/// Each has a thread and a list of members until it has landed.
constexpr std::size_t kMostPublishing = 16;

}  // namespace

PackWriter::PackWriter(const Endpoints& ends, FileStyle style, Landed landed,
                       std::function<Status()> may_publish)
    : ends_(ends),
      style_(std::move(style)),
      landed_(std::move(landed)),
      may_publish_(std::move(may_publish)) {
  putting_ = std::async(std::launch::async, [this] {
    Status status = ends_.destination.put(pieces_, *this, ends_.cancel);
    stopped_ = true;
    pieces_.close();
    const std::lock_guard lock(mutex_);
    put_ended_ = true;
    done_.notify_all();
    return status;
  });
}

void PackWriter::open(std::string stem, std::uint64_t likely_size, std::uint16_t widest_mode) {
  stem_ = std::move(stem);
  ++job_;
  size_ = 0;
  const PackForm& form = style_.form;
  written_as_ =
      form.is_compressed_there ? temporary_beside(stem_, style_.writer) : stem_ + form.tar_suffix();
  unsent_target_ = std::make_unique<WriteTarget>(style_.target(written_as_));
  unsent_target_->durable = !form.is_compressed_there;
  unsent_target_->size = likely_size;
  mode_ = unsent_target_->mode &= widest_mode;

  encoder_.reset();
  tar_ = open_tar([this](std::string_view bytes) {
    // With no pack open, this is the padding of one that is being thrown away.
    if (!tar_) return false;
    size_ += bytes.size();
    while (!is_borrowing_ && !bytes.empty()) {
      const std::string_view part = bytes.substr(0, kPieceSize - buffer_.size());
      buffer_ += part;
      bytes.remove_prefix(part.size());
      if (buffer_.size() == kPieceSize) push(Piece::Then::more);
    }
    return true;
  });
}

Status PackWriter::begin_member(const Item& item) {
  STAGE_TRY(write_tar_header(*tar_, item));
  members_.push_back({item, size_});
  return {};
}

void PackWriter::add_data(std::string_view data) {
  archive_write_data(tar_.get(), data.data(), data.size());
}

void PackWriter::borrow_data(Borrowed data) {
  // libarchive has to count the bytes, so it is given stand-ins, which go nowhere.
  is_borrowing_ = true;
  add_data(std::string(data.length, '\0'));
  is_borrowing_ = false;
  data.after = buffer_.size();
  borrowed_bytes_ += borrowed_.emplace_back(std::move(data)).length;
  if (borrowed_bytes_ >= kMiB) push(Piece::Then::more);
}

void PackWriter::push(Piece::Then then) {
  const PackForm& form = style_.form;
  if (form.is_compressed && !form.is_compressed_there && then == Piece::Then::more) {
    if (!encoder_) encoder_.emplace(PartEncoder::start(form, frame_size_for(buffer_)));
    auto stored = *encoder_ ? (*encoder_)->add(buffer_, !is_open()) : encoder_->error();
    buffer_ = stored ? std::move(*stored) : "";
    if (!stored) encoder_.emplace(stored.error());
  }
  const std::size_t size = buffer_.size();
  ends_.throttle.admit(size, ends_.cancel);
  pieces_.push({.job = job_,
                .target = std::move(unsent_target_),
                .data = std::exchange(buffer_, {}),
                .then = then,
                .last_data = !is_open(),
                .borrowed = std::exchange(borrowed_, {})},
               size + std::exchange(borrowed_bytes_, 0) + 1);
  buffer_.reserve(kPieceSize);
}

void PackWriter::seal() {
  archive_write_close(tar_.get());
  tar_.reset();
  push(Piece::Then::more);
  make_room_to_publish();
  Pack pack{.name = std::string(name_of(stem_)),
            .size = size_,
            .members = std::exchange(members_, {}),
            .mode = mode_};
  const Status encoded = !encoder_ || *encoder_ ? Status{} : encoder_->error();
  if (encoder_ && encoded)
    pack.shape = std::make_shared<PackShape>(PackShape{{(*encoder_)->part()}});
  publishing_.push_back(std::async(std::launch::async, &PackWriter::publish, this,
                                   Sealed{job_, stem_, written_as_, std::move(pack), encoded}));
}

void PackWriter::make_room_to_publish() {
  std::erase_if(publishing_, [](const std::future<void>& pack) {
    return pack.wait_for(0s) == std::future_status::ready;
  });
  if (publishing_.size() < kMostPublishing) return;
  publishing_.front().wait();
  publishing_.pop_front();
}

Status PackWriter::write_index_of(const Sealed& sealed) const {
  FileStyle style = style_;
  style.mode = sealed.pack.mode;
  return write_index(ends_.destination, sealed.stem, sealed.pack, style, ends_.cancel);
}

Status PackWriter::land(JobId job, const Status& allowed) {
  pieces_.push({job, nullptr, {}, allowed ? Piece::Then::publish : Piece::Then::discard});
  std::unique_lock lock(mutex_);
  done_.wait(lock, [&] { return put_ended_ || outcomes_.contains(job); });
  const auto answer = outcomes_.extract(job);
  return first_cause(answer ? answer.mapped() : cancelled_error(), allowed);
}

Status PackWriter::compress_there(Sealed& sealed) {
  Transport& place = ends_.destination;
  const Compression work{sealed.written_as, temporary_beside(sealed.stem, style_.writer),
                         kSharedFrameSize};
  const auto compress = [&]() -> Status {
    STAGE_ASSIGN(auto frame_ends, place.compress(work, ends_.cancel));
    const PackShape told{{{sealed.pack.size, kSharedFrameSize, std::move(frame_ends)}}};
    auto shape = PackShape::parse(std::array{std::string_view(told.fields())});
    if (!shape) return Error{ErrorKind::damaged, "its tar was cut short", "rerun"};
    sealed.pack.shape = std::make_shared<PackShape>(std::move(*shape));
    STAGE_TRY(write_index_of(sealed));
    STAGE_TRY(apply_one(place, Change::rename(work.to, sealed.stem + style_.form.tar_suffix()),
                        ends_.cancel));
    return {};
  };
  Status outcome = compress();
  (void)remove_own_files(place, {work.from, work.to}, ends_.cancel);
  return outcome;
}

void PackWriter::publish(Sealed sealed) {
  Status allowed = sealed.encoded && may_publish_ ? may_publish_() : sealed.encoded;
  if (!allowed) stopped_ = true;
  const bool is_later = style_.form.is_compressed_there;
  if (allowed && !is_later) allowed = write_index_of(sealed);
  Status outcome = land(sealed.job, allowed);
  if (outcome && is_later) outcome = allowed = compress_there(sealed);
  if (const std::lock_guard lock(mutex_); ends_the_run(allowed)) run_failure_ = allowed;
  if (outcome.is(ErrorKind::no_space) || ends_the_run(allowed)) stopped_ = true;
  // After a lost link the tar may have landed after all, and the next run will see.
  if (ends_the_run(outcome)) return;
  if (!outcome && (allowed || is_later))
    (void)remove_own_files(ends_.destination, {sealed.stem + style_.form.index_suffix()},
                           ends_.cancel);
  landed_(sealed.pack, outcome);
}

void PackWriter::discard() {
  // Freed only after it stops counting as open, so that nothing more is written.
  const std::shared_ptr<archive> closing = std::exchange(tar_, nullptr);
  members_.clear();
  buffer_.clear();
  borrowed_.clear();
  if (!std::exchange(unsent_target_, nullptr)) push(Piece::Then::discard);
}

void PackWriter::on_done(JobId job, Result<Outcome> outcome) {
  if (outcome.is(ErrorKind::no_space)) stopped_ = true;
  const std::lock_guard lock(mutex_);
  outcomes_[job] = outcome ? Status{} : outcome.error();
  done_.notify_all();
}

Status PackWriter::finish() {
  if (!putting_.valid()) return {};
  if (is_open()) discard();
  publishing_.clear();
  pieces_.close();
  return first_cause(putting_.get(), run_failure_);
}

}  // namespace stage::backup
