#pragma once

#include "base/records.hpp"
#include "sync/packs/shape.hpp"
#include "sync/packs/stored_tables.hpp"
#include "sync/store/snapshot.hpp"

namespace stage::backup {

constexpr TableFormat kManifestFormat{"stage-snapshot", 2};

/// By their serial numbers, the random ids of manifests.
using Lineage = std::map<std::uint32_t, std::uint64_t>;

using PackShapes = std::map<PackId, std::shared_ptr<const PackShape>>;

/// What manifests say of the backup as a whole.
struct Annals {
  Snapshots snapshots;
  /// Every manifest that was ever written, by which an earlier copy of this backup is known.
  Lineage lineage;
  /// Digests of names that look like patterns, and were forgotten. They never become patterns.
  std::set<Digest> literal_names;

  void add(const Annals& later);
};

/// Rows that amend those of the manifests that it builds on.
struct Manifest {
  /// 0 until it has been written.
  std::uint32_t serial = 0;
  Lineage bases;
  Annals annals;
  /// In the order of their keys, each once.
  Spool<Version> versions;
  /// As read, those of the compressed packs that its rows name.
  PackShapes shapes;

  /// For TableReader. It refuses versions that are out of order.
  std::function<bool(const Row&)> row_taker();
  Status write(const std::function<std::shared_ptr<const PackShape>(PackId)>& shape_of,
               const ByteSink& sink) const;
  [[nodiscard]] std::uint64_t row_count() const {
    return versions.size() + annals.snapshots.size() + annals.lineage.size();
  }
};

}  // namespace stage::backup
