#include "sync/packs/pack_writer.hpp"

#include <archive.h>

#include "base/paths.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage::backup {
namespace {

constexpr std::size_t kPieceSize = kSharedFrameSize;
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
  unsent_target_ = std::make_unique<WriteTarget>(style_.target(stem_ + style_.form.tar_suffix()));
  unsent_target_->size = likely_size;
  mode_ = unsent_target_->mode &= widest_mode;

  if (style_.form.is_compressed)
    encoder_.emplace(PartEncoder::start(style_.form, kSharedFrameSize));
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
  if (encoder_ && then == Piece::Then::more) {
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
  Pack pack{
      .name = std::string(name_of(stem_)), .members = std::exchange(members_, {}), .mode = mode_};
  const Status encoded = !encoder_ || *encoder_ ? Status{} : encoder_->error();
  if (encoder_ && encoded)
    pack.shape = std::make_shared<PackShape>(PackShape{{(*encoder_)->part()}});
  publishing_.push_back(std::async(std::launch::async, &PackWriter::publish, this, job_, stem_,
                                   std::move(pack), encoded));
}

void PackWriter::make_room_to_publish() {
  std::erase_if(publishing_, [](const std::future<void>& pack) {
    return pack.wait_for(0s) == std::future_status::ready;
  });
  if (publishing_.size() < kMostPublishing) return;
  publishing_.front().wait();
  publishing_.pop_front();
}

void PackWriter::publish(JobId job, const std::string& stem, const Pack& pack, Status encoded) {
  Status indexed = encoded && may_publish_ ? may_publish_() : std::move(encoded);
  if (!indexed) stopped_ = true;
  FileStyle style = style_;
  style.mode = pack.mode;
  if (indexed) indexed = write_index(ends_.destination, stem, pack, style, ends_.cancel);
  pieces_.push({job, nullptr, {}, indexed ? Piece::Then::publish : Piece::Then::discard});

  std::unique_lock lock(mutex_);
  done_.wait(lock, [&] { return put_ended_ || outcomes_.contains(job); });
  const auto answer = outcomes_.extract(job);
  const Status outcome = first_cause(answer ? answer.mapped() : cancelled_error(), indexed);
  if (ends_the_run(indexed)) run_failure_ = indexed;
  lock.unlock();
  if (outcome.is(ErrorKind::no_space) || ends_the_run(indexed)) stopped_ = true;
  // After a lost link the tar may have landed after all, and the next run will see.
  if (indexed && !outcome && !ends_the_run(outcome)) {
    (void)remove_own_files(ends_.destination, {stem + style_.form.index_suffix()}, ends_.cancel);
  }
  if (!ends_the_run(outcome)) landed_(pack, outcome);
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
