#pragma once

#include "sync/copy/capture.hpp"
#include "sync/copy/throttle.hpp"
#include "sync/events.hpp"
#include "sync/formats/glimpse.hpp"
#include "sync/state/record.hpp"

namespace stage {

/// Files of this size and more resume where they were stopped.
constexpr std::uint64_t kResumableSize = 2 * kBlockSize;

/// How long a file that changed under us is given to come to rest before its second try.
constexpr Millis kRest{300};

/// A smaller file is sent sooner than a server is told to copy it.
constexpr std::uint64_t kWorthCopying = 64 * kKiB;

/// What the destination has that a copy can be made from.
struct DeltaBase {
  Base base;
  std::vector<Digest> blocks;
  /// If set, the source has this content too, and is not even read.
  std::optional<Digest> whole;
};

struct CopyJob {
  std::string from;
  std::string to;
  Entry seen;  ///< The source, as listed.
  std::optional<Evidence> replaces;
  std::uint16_t mode = 0644;
  std::string writer;
  bool follow_links = false;
  bool durable = false;
  /// The digest is needed even if that means reading a resumed file's start over the network.
  bool needs_digest = false;
  /// Where a stopped run got to, and its temporary file as listed.
  std::shared_ptr<const std::pair<Partial, Entry>> resume;
  std::optional<Time> mtime;  ///< In place of the source's.
  std::shared_ptr<const DeltaBase> delta_base;
  /// If set, it is sent, and the source is not read.
  std::shared_ptr<const Captured> captured;
  std::uint64_t mark = 0;              ///< See Content::digest_at_mark.
  std::optional<Algorithm> algorithm;  ///< See Content::sum.
  std::string similar;                 ///< An older version at the destination.
  /// A second try reads the file itself, in case it failed for changing after its summary.
  bool is_second_try = false;
};

/// Where the progress on a copy to `path` lies.
std::string resumed_path(std::string_view path, const Partial& partial);

/// The version of a source file that was read.
struct Content {
  Entry opened;
  bool stamp_trusted = true;
  /// Empty only after resuming between two hosts, where its start was not read again.
  std::optional<Digest> digest;
  std::vector<Digest> blocks;
  Wholeness wholeness = Wholeness::unknown;
  std::optional<Digest> digest_at_mark;  ///< Of as many bytes as the job's mark says.
  /// By the job's algorithm. Empty if the destination made the copy by itself.
  std::string sum;
};

/// Supplies a copy's jobs, and hears how they go. Called from several threads.
class CopyClient {
public:
  virtual ~CopyClient() = default;
  virtual CopyJob job(JobId id) = 0;
  /// The file has been read whole. It is published next, unless this fails.
  virtual Status before_publishing(JobId id, const Content& content) = 0;
  virtual void on_partial(JobId id, const std::optional<Partial>& partial) = 0;
  virtual void on_published(JobId id, const Content& content, const Outcome& outcome) = 0;
  virtual void on_read_failed(JobId id, const Error& error) = 0;
  virtual void on_write_failed(JobId id, const Error& error) = 0;
};

/// The two ends of a run, and what watches and paces it.
struct Endpoints {
  Transport& source;
  Transport& destination;
  Observer& observer;
  Throttle& throttle;
  const Cancel& cancel;
};

/// Whether files can be copied where they lie, without coming here.
bool stays_there(const Endpoints& ends);

/// Whether it pays to send only the blocks of a file that have changed.
bool sends_changes_only(const Endpoints& ends);

/// Streams jobs 0 to `count` from the source into the destination, hashing them on the way.
/// A database that is no longer as it was listed may need a log that was not, and fails as
/// `changed`. See capture.hpp.
/// Fails as `no_space` if it gave up because file after file did not fit.
Status copy_files(const Endpoints& ends, CopyClient& client, std::size_t count);

}  // namespace stage
