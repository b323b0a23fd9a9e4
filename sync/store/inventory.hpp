#pragma once

#include <deque>
#include <mutex>

#include "sync/packs/shape.hpp"
#include "sync/state/record.hpp"
#include "sync/store/layout.hpp"
#include "sync/store/visits.hpp"

namespace stage::backup {

/// The files in a backup's versions, in 56 bytes each. Safe from any thread.
class LooseVersions {
public:
  struct File {
    Digest digest;
    Stamp stamp;
    std::uint16_t mode = 0;
    bool is_plain = true;  ///< A file, and not known to have been altered.
    bool is_there = true;

    [[nodiscard]] Entry entry() const { return {.mode = mode, .stamp = stamp}; }
  };

  void add(Digest digest, const Entry& entry);
  void remove(Digest digest);
  [[nodiscard]] std::optional<File> find(Digest digest) const;
  /// Not while any are added.
  [[nodiscard]] const std::deque<File>& all() const;

private:
  void put(const File& file);
  void sort_in() const;

  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
  mutable std::deque<File> sorted_;
  mutable std::map<Digest, File> recent_;
};

struct StoredPack {
  /// Its last part, which is written after all else.
  Entry tar;
  std::optional<Entry> index;
  /// Any others, by their numbers.
  std::map<std::size_t, Entry> parts;

  /// By their paths.
  [[nodiscard]] ByName<Entry> files() const;
  /// Without the index.
  [[nodiscard]] std::uint64_t size() const;
  /// How much of its tar these files hold, going by their sizes. `shape` is null for a plain tar.
  [[nodiscard]] std::uint64_t sound_length(const PackShape* shape) const;
};

/// The names in a backup's own folder, as listed at one moment. Paths are below its root.
struct Inventory {
  /// Of those that exist.
  ByName<Entry> folders;
  /// By their serial numbers, the files of manifests, spares included.
  std::map<std::uint32_t, ByName<Entry>> manifests;
  std::map<PackId, StoredPack> packs;
  /// Those that lack their last part.
  std::map<PackId, StoredPack> unfinished_packs;
  LooseVersions versions;
  std::set<std::string, std::less<>> damage_notes;
  /// The marks of runs that are under way or were stopped, by their snapshots' numbers.
  std::map<std::uint32_t, std::string> unfinished;
  /// A push is making this a newer copy. Until it ends, no manifest after this one counts.
  std::optional<std::uint32_t> copying_after;
  std::set<Visit> visits;
  /// An encrypted backup's label and ways in.
  ByName<Entry> key_files;
  bool looks_encrypted = false;
  /// Our temporary files, and indexes without a tar.
  std::vector<std::string> litter;

  static Result<Inventory> take(Transport& place, const std::string& root, const Cancel& cancel);
  [[nodiscard]] std::uint32_t next_serial() const {
    return manifests.empty() ? 1 : manifests.rbegin()->first + 1;
  }
  /// Changes whenever a writer does something that a reader could trip over.
  [[nodiscard]] Digest fingerprint() const;
};

}  // namespace stage::backup
