#pragma once

#include "transports/sftp/helper/codec.hpp"

// The helper is `stage serve` on a host. These are its extensions to SFTP, which only two programs
// of one version() use with each other.
namespace stage::sftp::helper {

/// Below the login directory, and below that.
constexpr std::string_view kFolder = ".local/libexec/stage-helper";
constexpr std::string_view kProgram = "bin/stage";
/// By its full path, so that no other program of that name is run.
std::string command();

/// Its value in the server's greeting is version().
constexpr std::string_view kGreeting = "helper@stage";
std::string_view version();

/// Takes SmallWrites and their data. Gives a SmallWritten for each.
constexpr std::string_view kWriteFiles = "write-files@stage";
/// Takes SmallReads. Gives a flag for each that says if it still has that stamp, and those files.
constexpr std::string_view kReadFiles = "read-files@stage";
/// A READ with a digest after it. If the data has that digest, the answer is only OK.
constexpr std::string_view kReadUnless = "read-unless@stage";
/// Takes a Splice. Gives an optional Error.
constexpr std::string_view kSplice = "splice@stage";
/// Takes a Compression. Gives a Compressed.
constexpr std::string_view kCompress = "compress@stage";
/// Takes a FolderToList. Gives a stream of ListParts.
constexpr std::string_view kList = "list@stage";
/// Takes FilesToSummarize. Gives a stream whose parts together are the encoded Summarized.
constexpr std::string_view kSummarize = "summarize@stage";
/// Takes a stream's ticket. Gives its next part, or the end of the file if there is none. A part
/// is a ticket, a flag that is set on the last one, and a string.
constexpr std::string_view kMore = "more@stage";

/// The most that one file may bring into a batch.
constexpr std::uint64_t kLargestInABatch = 128 * kKiB;

struct SmallWrite {
  std::string path;
  std::string temporary;
  std::uint16_t mode = 0;
  Time mtime;
  std::optional<Stamp> replaces;
  bool durable = false;
  std::uint64_t data_size = 0;
  std::vector<Borrowed> borrowed;

  auto fields() {
    return std::tie(path, temporary, mode, mtime, replaces, durable, data_size, borrowed);
  }
};

struct SmallWritten {
  std::optional<Error> failure;
  /// If its mode or time could not be set: why, and how it was left.
  std::optional<Error> refused;
  std::optional<Entry> as_left;

  auto fields() { return std::tie(failure, refused, as_left); }
};

struct SmallRead {
  std::string path;
  Stamp stamp;

  auto fields() { return std::tie(path, stamp); }
};

/// A WRITE with borrowed bytes amid its data.
struct Splice {
  std::string handle;
  std::uint64_t offset = 0;
  std::string data;
  std::vector<Borrowed> borrowed;

  auto fields() { return std::tie(handle, offset, data, borrowed); }
};

struct Compressed {
  std::optional<Error> failure;
  std::vector<std::uint64_t> frame_ends;

  auto fields() { return std::tie(failure, frame_ends); }
};

struct FolderToList {
  std::string path;
  bool follow_links = false;
  bool is_a_source = false;

  auto fields() { return std::tie(path, follow_links, is_a_source); }
};

struct ListPart {
  std::optional<Error> failure;
  Listing entries;

  auto fields() { return std::tie(failure, entries); }
};

struct FileToSummarize {
  std::string path;
  Stamp seen;
  bool follow_links = false;
  Summary::Wish wish;

  auto fields() { return std::tie(path, seen, follow_links, wish); }
};

struct Summarized {
  std::optional<Error> failure;
  Summary summary;

  auto fields() { return std::tie(failure, summary); }
};

/// Fails unless every name is plain, so that none leads out of its folder.
Result<Listing> entries_in(std::string_view part);
/// Fails unless there are `count`, and each has the blocks that its size calls for.
Result<std::vector<Summarized>> summaries_in(std::string_view stream, std::size_t count);

}  // namespace stage::sftp::helper
