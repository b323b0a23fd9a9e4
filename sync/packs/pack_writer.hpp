#pragma once

#include <deque>
#include <future>

#include "sync/copy/copier.hpp"
#include "sync/packs/packs.hpp"
#include "sync/packs/tar_writing.hpp"

namespace stage::backup {

/// Streams tars to a destination, one after another, without a pause between them and without
/// touching the local disk. Each one's index is published before it.
class PackWriter final : private WriteSink {
public:
  /// Called from another thread, when a sealed pack has landed or failed.
  using Landed = std::function<void(const Pack&, const Status&)>;

  /// Nothing is published before `may_publish` has succeeded.
  PackWriter(const Endpoints& ends, FileStyle style, Landed landed,
             std::function<Status()> may_publish = {});
  ~PackWriter() override { (void)finish(); }

  /// `stem` is the pack's path without a suffix. Its files allow no more than `widest_mode`.
  void open(std::string stem, std::uint64_t likely_size, std::uint16_t widest_mode);
  [[nodiscard]] bool is_open() const { return tar_ != nullptr; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Those of the open pack.
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }

  /// A file's data must follow, and then its digest.
  Status begin_member(const Item& item);
  void add_data(std::string_view data);
  /// Not into a pack that is compressed here.
  void borrow_data(Borrowed data);
  void set_digest(Digest digest) { members_.back().digest = digest; }

  /// Waits while many earlier packs have yet to land, so hold no lock that `landed` takes.
  void seal();
  void discard();
  /// Discards an open pack, and waits for the sealed ones.
  Status finish();
  /// Whether the destination is lost, or a pack has failed for want of space.
  [[nodiscard]] bool stopped() const { return stopped_; }

private:
  void push(Piece::Then then);
  void make_room_to_publish();
  /// A sealed pack. Its tar is written under `written_as`.
  struct Sealed {
    JobId job;
    std::string stem;
    std::string written_as;
    Pack pack;
    Status encoded;
  };
  void publish(Sealed sealed);
  Status land(JobId job, const Status& allowed);
  Status write_index_of(const Sealed& sealed) const;
  Status compress_there(Sealed& sealed);
  void on_written(std::uint64_t /*bytes*/) override {}
  void on_safe(JobId /*job*/, std::uint64_t /*length*/) override {}
  void on_done(JobId job, Result<Outcome> outcome) override;

  const Endpoints& ends_;
  const FileStyle style_;
  const Landed landed_;
  const std::function<Status()> may_publish_;
  Queue<Piece> pieces_{4 * kMiB};
  std::atomic<bool> stopped_ = false;

  std::shared_ptr<archive> tar_;
  std::string stem_;
  std::string written_as_;
  std::uint16_t mode_ = 0;
  JobId job_ = 0;
  std::unique_ptr<WriteTarget> unsent_target_;
  std::string buffer_;
  /// Empty for a plain tar.
  std::optional<Result<PartEncoder>> encoder_;
  std::vector<Borrowed> borrowed_;
  std::uint64_t borrowed_bytes_ = 0;
  bool is_borrowing_ = false;
  std::uint64_t size_ = 0;
  std::vector<Member> members_;

  std::mutex mutex_;
  std::condition_variable done_;
  std::map<JobId, Status> outcomes_;
  bool put_ended_ = false;
  Status run_failure_;
  std::deque<std::future<void>> publishing_;
  std::future<Status> putting_;
};

}  // namespace stage::backup
