#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "base/result.hpp"
#include "transports/transport.hpp"

namespace stage {

enum class Phase { scanning, comparing, copying, removing, finishing };

/// Something done to the destination or, in a dry run, that would be.
struct Effect {
  enum class What { create, replace, metadata, mkdir, remove, move, rename };

  What what;
  std::string path;
  std::uint64_t size = 0;
  bool is_folder = false;
  std::string from;             ///< What it was called before a rename.
  std::optional<Time> version;  ///< In a backup, the modification time of the version concerned.

  auto fields() { return std::tie(what, path, size, is_folder, from, version); }
};

struct Problem {
  enum class What {
    failed,
    conflict,
    differs,
    missing,
    vanished,
    skipped,
    damaged,
    kept,     ///< It changed at the destination only.
    outside,  ///< It is a link that leads out of the source.
    cut,      ///< It was not written to its end.
    extra,    ///< A list of checksums does not have it.
  };

  What what;
  std::string path;
  Error cause;
  bool follows = false;    ///< It only follows from the problem of a folder above it.
  bool namesakes = false;  ///< Of several items of its name, one was taken.
  /// For a conflict between two plain files: the source's real path.
  std::string source_file;

  [[nodiscard]] bool is_failure() const {
    return what != What::vanished && what != What::skipped && what != What::kept &&
           what != What::outside && what != What::cut;
  }
};

/// What a plan adds to its destination. Folders and links count as files.
struct Demand {
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  bool under_way = false;     ///< Some of it may have been sent.
  std::uint64_t largest = 0;  ///< Of its files, in a copy or in shards.
};

struct Exclusions {
  std::uint64_t files = 0;
  std::uint64_t folders = 0;
};

/// Has the last word on a plan, before anything is changed.
using Admission = std::function<Status(const Demand&)>;

/// A source that has gone is not an error; any other failure to read it is.
Problem unreadable_source(std::string path, const Error& cause);
Problem skipped_special(std::string path, const std::string& what_it_is);

/// Hears what the engine does, from any of its threads. The engine itself never prints.
class Observer {
public:
  virtual ~Observer() = default;
  /// With the work that the phase holds, where that is known.
  virtual void on_phase(Phase /*phase*/, std::uint64_t /*files*/, std::uint64_t /*bytes*/) {}
  /// The phase has grown.
  virtual void on_more_work(std::uint64_t /*files*/, std::uint64_t /*bytes*/) {}
  /// Names listed or files compared, as the phase may be.
  virtual void on_examined(std::uint64_t /*count*/) {}
  virtual void on_bytes(std::uint64_t /*count*/) {}
  virtual void on_resumed(std::uint64_t /*bytes*/) {}
  /// Bytes that got there without being sent: renamed, copied there, linked, or holes.
  virtual void on_spared(std::uint64_t /*bytes*/) {}
  /// Files that need nothing, and files that stay although the source lacks them.
  virtual void on_left_alone(std::uint64_t /*unchanged*/, std::uint64_t /*extra*/) {}
  /// Names that `rule` leaves out of the source. A folder counts as one.
  virtual void on_excluded(const std::string& /*rule*/, Exclusions /*count*/) {}
  virtual void on_effect(const Effect& /*effect*/) {}
  /// --move has removed the original of this copy.
  virtual void on_only_copy(const Entry& /*copy*/) {}
  virtual void on_shard_written() {}
  virtual void on_problem(const Problem& /*problem*/) {}
  virtual void on_note(const std::string& /*text*/) {}
  /// The link is down. After `delay` the run starts over, and skips what it has done.
  virtual void on_link_lost(const Error& /*cause*/, Millis /*delay*/) {}
};

}  // namespace stage
