#include "sync/packs/pack_writer.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "base/text.hpp"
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
  unsent_target_ = std::make_unique<WriteTarget>(style_.target(stem_ + std::string(kTarSuffix)));
  unsent_target_->size = likely_size;
  mode_ = unsent_target_->mode &= widest_mode;

  const auto write = [](archive*, void* self, const void* data, std::size_t size) -> la_ssize_t {
    auto& writer = *static_cast<PackWriter*>(self);
    // With no pack open, this is the padding of one that is being thrown away.
    if (!writer.tar_) return -1;
    writer.size_ += size;
    if (writer.is_borrowing_) return static_cast<la_ssize_t>(size);
    for (std::string_view bytes(static_cast<const char*>(data), size); !bytes.empty();) {
      const std::string_view part = bytes.substr(0, kPieceSize - writer.buffer_.size());
      writer.buffer_ += part;
      bytes.remove_prefix(part.size());
      if (writer.buffer_.size() == kPieceSize) writer.push(Piece::Then::more);
    }
    return static_cast<la_ssize_t>(size);
  };
  tar_ = std::shared_ptr<archive>(archive_write_new(), archive_write_free);
  // GNU's format takes any bytes as a name, at any length, without a word about character sets.
  archive_write_set_format_gnutar(tar_.get());
  archive_write_set_bytes_per_block(tar_.get(), 0);
  archive_write_open(tar_.get(), this, nullptr, write, nullptr);
}

Status PackWriter::begin_member(const Item& item) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  archive_entry_copy_pathname(entry.get(), item.path.c_str());
  archive_entry_set_filetype(entry.get(), item.is_file()            ? AE_IFREG
                                          : item.kind == Kind::link ? AE_IFLNK
                                                                    : AE_IFDIR);
  archive_entry_set_perm(entry.get(), item.mode);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(item.stamp.size));
  // The header has room for 1970 to 2242. The index has the true time.
  archive_entry_set_mtime(entry.get(),
                          std::clamp<std::int64_t>(item.stamp.mtime.seconds, 0, 077777777777), 0);
  if (item.kind == Kind::link) archive_entry_copy_symlink(entry.get(), item.target.c_str());
  if (archive_write_header(tar_.get(), entry.get()) < ARCHIVE_WARN) {
    const char* cause = archive_error_string(tar_.get());
    return Error{ErrorKind::failed,
                 "tar cannot hold it: " + printable(cause == nullptr ? "" : cause)};
  }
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
  publishing_.push_back(
      std::async(std::launch::async,
                 [this, job = job_, stem = stem_, mode = mode_,
                  members = std::exchange(members_, {})] { publish(job, stem, mode, members); }));
}

void PackWriter::make_room_to_publish() {
  std::erase_if(publishing_, [](const std::future<void>& pack) {
    return pack.wait_for(0s) == std::future_status::ready;
  });
  if (publishing_.size() < kMostPublishing) return;
  publishing_.front().wait();
  publishing_.pop_front();
}

void PackWriter::publish(JobId job, const std::string& stem, std::uint16_t mode,
                         const std::vector<Member>& members) {
  Status indexed = may_publish_ ? may_publish_() : Status{};
  if (!indexed) stopped_ = true;
  if (indexed)
    indexed = write_index(ends_.destination, stem, members,
                          {style_.writer, mode, style_.index_version}, ends_.cancel);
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
    (void)remove_own_files(ends_.destination, {stem + std::string(kIndexSuffix)}, ends_.cancel);
  }
  if (!ends_the_run(outcome)) landed_(stem, members, outcome);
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
