#pragma once

#include <limits>

#include "sync/packs/item.hpp"
#include "sync/store/layout.hpp"

namespace stage::backup {

/// Where a version's content was put.
struct Stored {
  enum class In : std::uint8_t {
    nothing,   ///< It is a folder or link.
    own_name,  ///< Or in versions, once it has had to give way.
    versions,
    pack,
    dropped,  ///< A snapshot has it, but --keep-versions or --keep-rotated let it go.
    longer,   ///< It is the start of a longer version of its path.
  };

  In in = In::nothing;
  PackId pack;
  std::uint64_t offset = 0;
  /// The mtime that its copy under its own name got, by which that copy is known again.
  std::int64_t copy_time = 0;

  static Stored under_its_name(const Entry& copy) {
    return {.in = In::own_name, .copy_time = copy.stamp.mtime.seconds};
  }
  static Stored packed(PackId pack, std::uint64_t offset) { return {In::pack, pack, offset}; }
  auto fields() { return std::tie(in, pack, offset, copy_time); }
  bool operator==(const Stored&) const = default;
};

/// Content that has a place of its own.
struct Body {
  Digest digest;
  std::uint64_t size = 0;
  Stored stored;

  auto fields() { return std::tie(digest, size, stored); }
};

/// Why a name went. From `moved` on it was taken away on purpose, and is called retired.
enum class Fate : std::uint8_t {
  lost,
  lost_with_most,  ///< Most of its source went in the same run, which a job goes on reporting.
  moved,
  rotated,
  withdrawn,
  meant,  ///< The user has said so.
};
std::string_view word_for(Fate fate);

/// One row of a manifest: what a path was from one snapshot to another.
struct Version : Item {
  static constexpr std::uint32_t kStillLive = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t first = 0;
  std::uint32_t last = kStillLive;
  Stored stored;
  /// When it was found to have vanished. Without this, one that has ended was replaced.
  std::optional<std::int64_t> gone_at;

  Fate fate = Fate::lost;
  /// The mtime that its content first had, if it has been given another since.
  std::optional<Time> made_at;
  /// What it is the start of, if is_a_start(). A row gives the digest, and link_starts() the rest.
  std::optional<Body> longer;
  auto fields() {
    return std::tuple_cat(Item::fields(),
                          std::tie(first, last, stored, gone_at, fate, made_at, longer));
  }
  static std::optional<Version> parse(const Row& row);
  [[nodiscard]] std::string row() const;

  [[nodiscard]] bool is_live() const { return last == kStillLive; }
  [[nodiscard]] bool is_replaced() const { return !is_live() && !gone_at; }
  [[nodiscard]] bool is_retired() const { return gone_at && fate >= Fate::moved; }
  /// Whether a cut version must not take its place.
  [[nodiscard]] bool outranks_cut() const { return has_content() && stamp.size > 0 && !is_cut(); }
  [[nodiscard]] Time time_of_content() const { return made_at.value_or(stamp.mtime); }
  void come_back() {
    gone_at.reset();
    fate = Fate::lost;
  }
  [[nodiscard]] bool is_dropped() const { return stored.in == Stored::In::dropped; }
  [[nodiscard]] bool has_content() const { return is_file() && !is_dropped(); }
  [[nodiscard]] bool is_a_start() const { return stored.in == Stored::In::longer; }
  /// Where its bytes are to be read from.
  [[nodiscard]] Body body() const {
    return is_a_start() && longer ? *longer : Body{digest, stamp.size, stored};
  }
  [[nodiscard]] bool was_in(std::uint32_t snapshot) const {
    return first <= snapshot && snapshot <= last;
  }
  /// The last of these snapshots that it was in.
  [[nodiscard]] std::optional<std::uint32_t> last_among(
      const std::set<std::uint32_t>& snapshots) const;
  /// A manifest's rows are in the order of these, and a later manifest's row replaces an equal one.
  [[nodiscard]] std::string key() const;
};

std::strong_ordering compare_keys(const Version& a, const Version& b);

/// A path's versions, oldest first. The last is live or gone, and no other is live.
using History = std::vector<Version>;

/// Null if the path has vanished, or never was.
const Version* live_version(const History& history);

/// Leads each version that is a start to the one that has its bytes, through any that lie between.
void link_starts(History& history);

/// For a cut version of this history, the whole one before it. Otherwise, or if there is none,
/// itself.
const Version& stand_in_for(const History& history, const Version& version);
/// How whole a path's next version is, if its bytes say `by_itself`. An empty one has none to say.
Wholeness wholeness_after(const History& history, std::uint64_t size, Wholeness by_itself);
/// The version that the file under the path's own name is, going by its size and time.
const Version* holder_of(const History& history, const Entry& copy);
/// What should lie under the path's own name.
std::optional<Digest> expected_under_its_name(const History& history);

/// As people count them: without the dropped ones, and as one where only a time or mode changed.
History distinct_versions(const History& history);

}  // namespace stage::backup
