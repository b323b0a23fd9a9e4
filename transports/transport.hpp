#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/cancel.hpp"
#include "base/clock.hpp"
#include "base/digest.hpp"
#include "base/queue.hpp"
#include "base/result.hpp"
#include "base/units.hpp"
#include "transports/change.hpp"

namespace stage {

struct Capabilities {
  bool local = false;  ///< Reading costs no traffic.
  bool whole_seconds = false;
  std::int64_t earliest = std::numeric_limits<std::int64_t>::min();
  std::int64_t latest = std::numeric_limits<std::int64_t>::max();
  /// How many requests that write it takes in a second, if it sets a limit.
  std::optional<int> writes_per_second;
  bool has_trash = false;      ///< Removed files go to a trash, where they still take up room.
  bool reports_quota = false;  ///< It answers quota(), and its errors say which limit was met.
  bool shows_inodes = false;   ///< Stamp::token has the inode, and Entry::sparse is set.
  bool shows_ctime = false;    ///< Entry::ctime is set.
  bool holes = false;          ///< It can write sparse files.
  bool copies = false;         ///< It can copy a whole file (a Base) by itself.
  bool copies_parts = false;   ///< It can also copy single blocks of one.
  bool borrows = false;        ///< It can give a Summary of a file, and write Borrowed bytes.
  bool keeps_listings =
      false;  ///< It lists each folder once, and so misses later changes by others.
  /// Otherwise Change::rename() and hard_link() copy the file there, and a write that is exclusive
  /// takes several requests. Any write replaces a file in one step all the same.
  bool renames = true;
  bool renames_over = true;  ///< It can do Change::rename_over().
  /// Though it cannot hash files, checksum() gives the MD5 of many of them.
  bool knows_md5 = false;
  bool modes_protect = true;  ///< Otherwise a mode is only written down.
  bool times_folders = true;  ///< A change in a folder sets its time, by the place's own clock.
  bool is_a_disk = false;     ///< Which names it can hold depends on the file system.

  /// What `time` becomes when it is stored there.
  [[nodiscard]] Time stored(Time time) const {
    if (time.seconds < earliest || time.seconds > latest) {
      return {std::clamp(time.seconds, earliest, latest), 0};
    }
    return {time.seconds, whole_seconds ? 0 : time.nanos};
  }
};

/// Of a whole file system. Free is what an ordinary user may take.
struct Space {
  std::uint64_t bytes_used = 0;
  std::uint64_t bytes_free = 0;
  std::uint64_t files_used = 0;
  std::uint64_t files_free = 0;
  std::uint64_t id = 0;
};

/// The space that an account may use, as the place itself reports it.
struct AccountQuota {
  std::string title;  ///< What to call the place in a message.
  std::string user;
  std::optional<std::int64_t> used;  ///< Includes the trash.
  std::optional<std::int64_t> limit;
  std::optional<std::int64_t> in_trash;
  /// If files written here do not count against these figures, a sentence that says so.
  std::optional<std::string> unrelated;
};

/// The account and machine whose files a place shows. Both are empty for a storage service.
struct Address {
  std::string user;
  std::string host;
};

class Shell;

/// Where a typed path leads once its links are followed.
struct Resolved {
  std::string path;  ///< Absolute, and free of links as far as it exists.
  std::optional<Entry> entry;
  std::string ancestor;  ///< The deepest folder above it that exists.
  Entry ancestor_entry;
  /// Without an entry: why it may exist all the same, if the place does not show us everything.
  std::string may_be_hidden;
};

/// A number that the caller gives to a piece of work, and gets back with its results.
using JobId = std::size_t;

/// All of one folder, sorted by name. Every name is plain, and occurs once.
using Listing = std::vector<Entry>;

/// For a place where a file's time, mode and kind cost a request of their own. Others ignore it.
struct ListShortcuts {
  /// Names and sizes are enough. A file then has the time when it was stored, and a link is a file.
  bool sizes_suffice = false;
  /// A folder's entries as they once were. Those whose content is the same are not asked about.
  std::function<Listing(const std::string& folder)> as_last_seen;
};

struct ListRequest {
  JobId job = 0;
  std::string path;
  bool follow_links = false;  ///< Report what links lead to. A broken one stays a link.
  bool in_parts = false;      ///< A long listing may come through ListSink::on_part().
  /// Its files are to be copied, so it is worth the closest look. A name whose file cannot be
  /// looked at is listed as unseen.
  bool is_a_source = false;
  ListShortcuts shortcuts;
};

/// Sorts by name. A folder that changes while it is read can give a name twice; one is kept.
void sort_listing(Listing& listing);
const Entry* find_entry(const Listing& listing, std::string_view name);

class ListSink {
public:
  virtual ~ListSink() = default;
  /// More names have been seen, in a folder that may be far from done.
  virtual void on_seen(std::size_t /*count*/) {}
  /// The place listed something that is not a plain name. The listing goes on without it.
  virtual void on_bad_name(const std::string& folder, const std::string& name) = 0;
  /// It is listed under a look-alike of a name that no file can have.
  virtual void on_renamed(const std::string& /*path*/) {}
  /// The place holds more at `path` than it lists, or may.
  virtual void on_hidden(const std::string& /*path*/, const Error& /*why*/) {}
  /// Names that on_listed() will not give again, unless the folder changes meanwhile.
  virtual void on_part(JobId job, Listing part) = 0;
  virtual void on_listed(JobId job, Result<Listing> listing) = 0;
};

enum class Wholeness : std::uint8_t;

/// All that is learnt by reading a file, from a place that has read it where it lies.
struct Summary {
  struct Wish {
    std::uint64_t mark = 0;
    std::optional<Algorithm> algorithm;
  };

  Entry opened;
  Digest digest;
  std::vector<Digest> blocks;     ///< If it has more than one.
  std::optional<Digest> at_mark;  ///< Of as many bytes as the wish's mark says.
  std::string sum;                ///< By the wish's algorithm.
  Wholeness wholeness{};
  bool is_database = false;

  auto fields() { return std::tie(opened, digest, blocks, at_mark, sum, wholeness, is_database); }
};

struct ReadRequest {
  JobId job = 0;
  std::string path;
  Entry seen;  ///< The file as it was listed.
  /// Where to start, if the file still has the stamp that was seen. Otherwise it is read from 0.
  std::uint64_t resume_at = 0;
  bool follow_links = false;
  /// If set, exactly this much is read from `resume_at`, and the stamp is not looked at.
  std::optional<std::uint64_t> length;
  bool may_grow = false;  ///< It is taken for a log that is in use, whatever was seen.
  /// A file on this machine that may have much of the content, which then need not be fetched.
  std::string similar;
  /// For a place that borrows: on_summary is to come in place of on_open and the data.
  std::optional<Summary::Wish> summary;
};

/// For each job: on_open and its data in order, if the file opens, then on_end.
class ReadSink {
public:
  virtual ~ReadSink() = default;
  /// The data will run from `offset` to the size in `opened`.
  virtual void on_open(JobId job, const Entry& opened, std::uint64_t offset) = 0;
  /// False drops the rest of the file, which ends as `cancelled`.
  virtual bool on_data(JobId job, std::string data) = 0;
  /// This much of the data to come is taken from the similar file, and did not cross the link.
  virtual void on_unfetched(JobId /*job*/, std::uint64_t /*bytes*/) {}
  virtual void on_summary(JobId /*job*/, const Summary& /*summary*/) {}
  /// This much is damaged, and comes in place of data. False ends the file, as `damaged`.
  virtual bool on_lost(JobId /*job*/, std::uint64_t /*bytes*/) { return false; }
  /// Success means that the data was one version of the file; `changed`, that it may not be.
  virtual void on_end(JobId job, Status outcome) = 0;
  /// How far reading may run ahead of on_data, for a sink that limits the rate.
  [[nodiscard]] virtual std::uint64_t read_ahead() const {
    return std::numeric_limits<std::uint64_t>::max();
  }
};

/// Large files are flushed to disk, and resume, at multiples of this.
constexpr std::uint64_t kBlockSize = 4 * kMiB;

/// A file at the destination, from which a new one takes bytes that are then not sent.
struct Base {
  std::string path;
  Stamp stamp;  ///< If it no longer has this, the write fails as `damaged`.
};

struct WriteTarget {
  std::string path;
  std::string temporary;   ///< In the same folder. It must not exist, unless resuming.
  std::uint64_t size = 0;  ///< Of the whole file, or a guess at it.
  std::uint64_t resume_at = 0;
  std::uint16_t mode = 0644;
  Time mtime;
  /// What must still be at `path` when the time comes to publish. Empty means nothing at all.
  std::optional<Evidence> replaces;
  bool durable = false;    ///< Reach the disk before the rename.
  bool resumable = false;  ///< Report safe blocks, and keep the temporary file if stopped.
  bool exclusive = false;  ///< Another run may be making it just now, and only one may succeed.
  /// When resuming: what start_checksum() gave, fed with the bytes before `resume_at`.
  std::shared_ptr<Checksum> checksum_so_far;
  std::optional<Base> base;

  [[nodiscard]] std::optional<Stamp> replaced_stamp() const;
};

/// Bytes that a place takes from a file of its own. If they do not have this digest, the write
/// fails as `damaged`.
struct Borrowed {
  std::string path;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;  ///< At most kBlockSize.
  Digest digest;
  std::uint64_t after = 0;  ///< How much of its piece's data comes before it.

  auto fields() { return std::tie(path, offset, length, digest, after); }
};

/// A new file that is to hold another one's bytes as zstd frames, and to have its mode.
struct Compression {
  std::string from;
  std::string to;
  std::uint32_t frame_size = 0;  ///< Before compression.

  auto fields() { return std::tie(from, to, frame_size); }
};

/// Part of a file on its way to put(). A job's pieces come in order; jobs may interleave.
struct Piece {
  enum class Then : std::uint8_t { more, publish, discard };

  JobId job = 0;
  std::unique_ptr<WriteTarget> target;  ///< On a job's first piece only.
  std::string data;
  Then then = Then::more;
  bool last_data = false;        ///< A hint that no later piece has data.
  std::optional<Digest> digest;  ///< The whole file's, if known. Only with Then::publish.
  /// Before `data` come this many zeros, and then up to a block of the base from the same offset.
  std::uint64_t hole = 0;
  std::uint64_t kept = 0;
  std::vector<Borrowed> borrowed;

  /// Of the data, with what is borrowed.
  [[nodiscard]] std::uint64_t length() const;
};

/// A path as it was left, and why its time or mode could not be set, if so.
struct Outcome {
  Entry entry;
  std::optional<Error> refused;
};

class WriteSink {
public:
  virtual ~WriteSink() = default;
  virtual void on_written(std::uint64_t bytes) = 0;
  /// The first `length` bytes of a resumable file would survive a crash. 0 takes that back.
  virtual void on_safe(JobId job, std::uint64_t length) = 0;
  /// The place has copied bytes from a Base into these jobs' temporary files, which are now whole.
  /// Says which hold what they should, and may be published.
  virtual std::vector<bool> check_copies(const std::vector<JobId>& jobs) {
    return std::vector<bool>(jobs.size());
  }
  /// Once for each job. After a failure, the job's later pieces are ignored. `damaged` means that
  /// nothing was changed, and that sending it afresh may work.
  virtual void on_done(JobId job, Result<Outcome> outcome) = 0;
};

using ChangeSink = std::function<void(std::size_t index, Result<Outcome>)>;
using ChecksumSink = std::function<void(std::size_t index, std::string hex)>;

// Failures that read the same in every place.
Error changed_while_read();
Error changed_since_scan();
Error no_longer_a_file();
Error base_unusable();
Error not_a_folder();

/// Files in one place. A call takes a stream of work, blocks until it is done, and reports to its
/// sink as results come. One item's failure goes to the sink; the call itself fails only when it
/// is cancelled or the place is lost, and then some items get no answer.
///
/// Calls may run at the same time, and a sink may block or make calls. The sinks of list, get and
/// put may be called from several threads, but for one job only from one at a time.
class Transport {
public:
  virtual ~Transport() = default;

  /// Equal for two transports that reach the same account, and stable from run to run. It is only
  /// for comparing; address() has the parts.
  [[nodiscard]] virtual std::string identity() const = 0;
  /// Where a login sees only what its app has made: differs after a new one, which may see less.
  [[nodiscard]] virtual std::string narrow_login() const { return {}; }
  [[nodiscard]] virtual Address address() const { return {}; }
  [[nodiscard]] virtual Capabilities capabilities() const = 0;
  /// The one that does the work, if this only stands in front of it.
  [[nodiscard]] virtual const Transport& beneath() const { return *this; }

  /// One answer for each path. A path that does not exist resolves, without an entry.
  virtual Result<std::vector<Result<Resolved>>> resolve(const std::vector<std::string>& paths,
                                                        const Cancel& cancel) = 0;

  /// A folder that cannot be read in full is an error, never a shorter listing.
  virtual Status list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) = 0;

  virtual Status get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) = 0;

  /// Writes each file under its temporary name, and gives it its own only once it is whole.
  virtual Status put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) = 0;

  /// In any order, so none may depend on another. The sink is called from one thread at a time.
  virtual Status apply(const std::vector<Change>& changes, const ChangeSink& sink,
                       const Cancel& cancel) = 0;

  /// For a place that checks each whole file against a checksum of its own choosing. Resuming a
  /// write there needs one: see WriteTarget::checksum_so_far. Null elsewhere.
  [[nodiscard]] virtual std::shared_ptr<Checksum> start_checksum() const { return nullptr; }

  /// For a place that borrows. It flushes the new file, and gives where each of its frames ends.
  virtual Result<std::vector<std::uint64_t>> compress(const Compression& /*work*/,
                                                      const Cancel& /*cancel*/) {
    return Error{ErrorKind::failed, "it cannot compress files"};
  }

  /// Whether checksum() can hash files where they lie.
  virtual bool can_checksum(const Cancel& /*cancel*/) { return false; }
  /// Files that could not be hashed get no answer, and are for the caller to read.
  virtual Status checksum(const std::vector<std::string>& /*paths*/, Algorithm /*algorithm*/,
                          const ChecksumSink& /*sink*/, const Cancel& /*cancel*/) {
    return {};
  }

  /// What the file must hash to, where the place keeps a record of that.
  [[nodiscard]] virtual std::optional<Digest> digest_of(const std::string& /*path*/) const {
    return std::nullopt;
  }

  /// What the file hashed to when it was written, if the place can vouch that it still does.
  virtual std::optional<Digest> recorded_digest(const std::string& /*path*/, const Stamp& /*stamp*/,
                                                const Cancel& /*cancel*/) {
    return std::nullopt;
  }

  /// Another place, read-only, that holds as much of the tree at `path` as a few requests show. It
  /// may hold less than this one, so it can prove that files are here but never that they are not.
  /// Null where listing the tree costs no more.
  virtual Result<std::unique_ptr<Transport>> quick_view(const std::string& /*path*/,
                                                        const Cancel& /*cancel*/) {
    return {nullptr};
  }

  /// The files below `folder` that have several names, each with an id of its inode.
  virtual Result<std::map<std::string, std::string>> linked_files(const std::string& /*folder*/,
                                                                  const Cancel& /*cancel*/) {
    return Error{ErrorKind::failed, "the source does not show them"};
  }

  /// The Entry::owner of this login's own files.
  virtual std::uint32_t own_user(const Cancel& /*cancel*/) { return kUnknownOwner; }

  /// With an ACL, a mode shows the ACL's mask where the group's bits would be. This gives, for each
  /// path, those of them that the group does not have. None where the place cannot tell.
  virtual std::vector<std::uint16_t> acl_masks(const std::vector<std::string>& paths,
                                               const Cancel& /*cancel*/) {
    return std::vector<std::uint16_t>(paths.size());
  }

  /// The files that a program on this machine is seen to hold open for writing.
  Result<std::set<std::string>> open_for_writing(const Cancel& cancel);

  virtual Result<Space> space(const std::string& /*path*/, const Cancel& /*cancel*/) {
    return Error{ErrorKind::failed, "its free space is not known"};
  }
  virtual Result<AccountQuota> quota(const std::string& /*folder*/, const Cancel& /*cancel*/) {
    return Error{ErrorKind::failed, "it does not report a quota"};
  }
  /// Null where commands are not to be tried.
  virtual Shell* shell() { return nullptr; }

  /// A hint that this much is about to move, in time to open more connections.
  virtual void expect_work(std::uint64_t /*files*/, std::uint64_t /*bytes*/) {}

  /// Makes the place usable after a call failed as `disconnected`. It never prompts.
  virtual Status reconnect(const Cancel& /*cancel*/) { return {}; }
};

}  // namespace stage
