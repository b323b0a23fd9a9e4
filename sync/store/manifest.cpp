#include "sync/store/manifest.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace stage::backup {
namespace {

bool take_id(const Row& row, Lineage& ids) {
  const auto serial = row.size() == 3 ? parse_integer<std::uint32_t>(row[1]) : std::nullopt;
  const auto id = parse_integer<std::uint64_t>(row.back(), 16);
  return serial && id && ids.emplace(*serial, *id).second;
}

bool take_shape(const Row& row, PackShapes& shapes) {
  const auto pack = row.size() > 2 ? PackId::parse(row[1]) : std::nullopt;
  auto shape = pack ? PackShape::parse(std::span(row).subspan(2)) : std::nullopt;
  return shape && shapes.emplace(*pack, std::make_shared<PackShape>(std::move(*shape))).second;
}

bool take_annal(const Row& row, Annals& annals) {
  if (row[0] == "wrote") return take_id(row, annals.lineage);
  if (row[0] == "literal") {
    const auto name = Digest::parse(row.back());
    return name && annals.literal_names.insert(*name).second;
  }
  const auto snapshot = row[0] == "run" ? Snapshot::parse(row) : std::nullopt;
  return snapshot && annals.snapshots.emplace(snapshot->number, *snapshot).second;
}

}  // namespace

void Annals::add(const Annals& later) {
  for (const auto& [number, snapshot] : later.snapshots) snapshots[number] = snapshot;
  lineage.insert(later.lineage.begin(), later.lineage.end());
  literal_names.insert(later.literal_names.begin(), later.literal_names.end());
}

std::function<bool(const Row&)> Manifest::row_taker() {
  return [this, previous = std::optional<Version>()](const Row& row) mutable {
    if (row[0] == "base") return take_id(row, bases);
    if (row[0] == "pack") return take_shape(row, shapes);
    if (row[0].size() > 1) return take_annal(row, annals);
    auto version = Version::parse(row);
    if (!version || (previous && std::is_gteq(compare_keys(*previous, *version)))) return false;
    versions.add(*version);
    previous = std::move(version);
    return true;
  };
}

Status Manifest::write(const std::function<std::shared_ptr<const PackShape>(PackId)>& shape_of,
                       const ByteSink& sink) const {
  TableWriter table(kManifestFormat.kind, kManifestFormat.version, sink);
  for (const auto& [word, ids] : {std::pair{"base", &bases}, {"wrote", &annals.lineage}}) {
    for (const auto& [number, id] : *ids) table.add(fmt::format("{}\t{}\t{:x}", word, number, id));
  }
  for (const auto& [number, snapshot] : annals.snapshots) table.add(snapshot.row());
  for (const Digest& name : annals.literal_names) table.add("literal\t" + name.hex());
  std::set<PackId> packs;
  for (const Version& version : versions.read()) {
    table.add(version.row());
    if (version.stored.in == Stored::In::pack) packs.insert(version.stored.pack);
  }
  for (const PackId pack : packs) {
    if (const auto shape = shape_of(pack))
      table.add(fmt::format("pack\t{}\t{}", pack.name(), shape->fields()));
  }
  return table.finish();
}

}  // namespace stage::backup
