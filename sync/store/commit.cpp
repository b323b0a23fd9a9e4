#include "sync/store/commit.hpp"

#include <algorithm>
#include <future>
#include <numeric>

#include "base/random.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"

namespace stage::backup {
namespace {

/// On Drive each takes a request of a run that has nothing to do.
constexpr std::size_t kLongestChain = 3;
/// These cost less to write again than a file of their own does.
constexpr std::uint64_t kFewRows = 500;
constexpr std::uint64_t kGrowthBetweenLayers = 8;

Manifest merged_from(const Store& store, std::size_t first) {
  const Catalog& catalog = store.catalog;
  Manifest manifest{.serial = store.inventory.next_serial(), .annals = catalog.annals(first)};
  manifest.annals.lineage[manifest.serial] = random_number();
  for (std::size_t base = 0; base < first; ++base)
    manifest.bases.insert(*catalog.layers[base].annals.lineage.rbegin());
  if (first + 1 == catalog.layers.size()) {
    manifest.versions = catalog.layers.back().versions;
  } else {
    for (const Version& version : catalog.versions(first)) manifest.versions.add(version);
  }
  return manifest;
}

Result<Spool<std::string>> bytes_of(const Manifest& manifest, const Vault& vault) {
  Spool<std::string> bytes;
  const auto shape_of = [&vault](PackId pack) { return vault.shape_of(pack); };
  STAGE_TRY(manifest.write(shape_of, [&bytes](std::string_view more) {
    bytes.add(std::string(more));
    return Status{};
  }));
  return bytes;
}

/// It is published only if `may_publish` succeeds, which is asked once all of it is on its way.
Result<Outcome> write_copy(const StoreWriter& writer, const std::string& path,
                           const Spool<std::string>& bytes,
                           const std::function<Status()>& may_publish, const Cancel& cancel) {
  WriteTarget target = writer.target_for_names(path);
  target.exclusive = true;
  for (const std::string& part : bytes.read()) target.size += part.size();
  Cursor<std::string> parts = bytes.read();
  const auto next = [&]() -> Result<std::string> {
    if (parts.front() != nullptr) return std::move(parts.take(1)[0]);
    STAGE_TRY(may_publish());
    return std::string();
  };
  return write_stream(writer.store.place, target, next, cancel, target.size);
}

// Every writer contends for the same next name, and confirms its lock just before. The spare comes
// second, so that one without its manifest shows a loss.
Status publish(const StoreWriter& writer, const Manifest& manifest, bool with_spare,
               const Cancel& cancel) {
  const auto confirm = [&] { return writer.lock.confirm(cancel); };
  STAGE_ASSIGN(const Spool<std::string> bytes, bytes_of(manifest, writer.store.place));
  const std::string path = writer.store.table(manifest_path(manifest.serial));
  const std::string spare_path = writer.store.table(manifest_path(manifest.serial, kSpares));
  std::promise<Status> first_outcome;
  const auto first_is_there = [outcome = first_outcome.get_future().share()] {
    return outcome.get();
  };
  auto spare_writing = std::async(with_spare ? std::launch::async : std::launch::deferred, [&] {
    return write_copy(writer, spare_path, bytes, first_is_there, cancel);
  });
  const auto written = write_copy(writer, path, bytes, confirm, cancel);
  first_outcome.set_value(written ? Status{} : written.error());
  if (written.is(ErrorKind::changed)) return lock_lost();
  if (written.is(ErrorKind::not_found)) STAGE_TRY(confirm());
  if (!written && (ends_the_run(written) || written.is(ErrorKind::guard))) return written.error();
  if (!written) return written.error().within("cannot write the snapshot");

  // Another run may have come and gone in between, and left that name free again.
  const Status still_ours = confirm();
  const auto spare = spare_writing.get();
  ByName<Entry>& files = writer.store.inventory.manifests[manifest.serial];
  files.emplace(path, written->entry);
  if (spare) files.emplace(spare_path, spare->entry);
  if (!spare) writer.store.weak_manifests.insert(manifest.serial);
  return ends_the_run(spare) ? spare.error() : still_ours;
}

Status commit_from(const StoreWriter& writer, std::size_t first, bool with_spare,
                   const Cancel& cancel) {
  Store& store = writer.store;
  Manifest manifest = merged_from(store, first);
  STAGE_TRY(publish(writer, manifest, with_spare, cancel));
  for (auto& layers = store.catalog.layers; layers.size() > first; layers.pop_back())
    store.weak_manifests.erase(layers.back().serial);
  // If that cannot be noted, only a rollback of this one run would pass unseen.
  if (store.place.is_encrypted()) (void)store.place.set_pin(manifest.annals.lineage);
  store.catalog.layers.push_back(std::move(manifest));
  store.is_version_1 = false;
  store.losses.clear();
  return remove_superseded(writer, cancel);
}

}  // namespace

bool needs_commit(const Store& store) {
  return store.catalog.has_unwritten() || !store.weak_manifests.empty();
}

std::size_t first_to_absorb(const std::vector<std::uint64_t>& row_counts, std::size_t first) {
  std::uint64_t rows =
      std::reduce(row_counts.begin() + static_cast<std::ptrdiff_t>(first), row_counts.end());
  while (first > 1 && (first >= kLongestChain ||
                       row_counts[first - 1] <= kGrowthBetweenLayers * rows + kFewRows))
    rows += row_counts[--first];
  return first == 1 && rows >= std::max(row_counts[0], kFewRows) ? 0 : first;
}

Status commit(const StoreWriter& writer, const Cancel& cancel) {
  const Store& store = writer.store;
  const auto& layers = store.catalog.layers;
  const auto first_that = [&](const auto& must_go) {
    return store.losses.empty()
               ? static_cast<std::size_t>(std::ranges::find_if(layers, must_go, &Manifest::serial) -
                                          layers.begin())
               : 0;
  };
  const std::size_t unwritten = first_that([](std::uint32_t serial) { return serial == 0; });
  const std::size_t weak =
      first_that([&](std::uint32_t serial) { return store.weak_manifests.contains(serial); });
  std::vector<std::uint64_t> row_counts;
  row_counts.reserve(layers.size());
  for (const Manifest& layer : layers) row_counts.push_back(layer.row_count());
  Status outcome =
      commit_from(writer, first_to_absorb(row_counts, std::min(unwritten, weak)), true, cancel);
  if (!outcome.is(ErrorKind::no_space)) return outcome;
  // What is new may fit by itself, and the rest can wait.
  return unwritten == layers.size() ? Status{} : commit_from(writer, unwritten, false, cancel);
}

Status add_missing_spare(const StoreWriter& writer, const Cancel& cancel) {
  const Manifest& newest = writer.store.catalog.layers.back();
  if (!writer.store.weak_manifests.contains(newest.serial)) return {};
  STAGE_ASSIGN(const Spool<std::string> bytes, bytes_of(newest, writer.store.place));
  const auto written = write_copy(
      writer, writer.store.table(manifest_path(newest.serial, kSpares)), bytes,
      [] { return Status{}; }, cancel);
  return ends_the_run(written) ? written.error() : Status{};
}

Status remove_superseded(const StoreWriter& writer, const Cancel& cancel) {
  Store& store = writer.store;
  std::vector<Change> removals;
  std::vector<std::pair<std::uint32_t, std::string>> names;
  for (const auto& [serial, files] : store.inventory.manifests) {
    for (const auto& [path, entry] : files) {
      const auto file = Checks::superseded_manifest(store, serial, path);
      if (!file) continue;
      removals.emplace_back(Change::remove(*file)).permanent = true;
      names.emplace_back(serial, path);
    }
  }
  const auto removed = [&](std::size_t index, const Result<Outcome>& outcome) {
    const auto& [serial, path] = names[index];
    if (!outcome && !outcome.is(ErrorKind::not_found)) return;
    store.inventory.manifests.at(serial).erase(path);
    if (store.inventory.manifests.at(serial).empty()) store.inventory.manifests.erase(serial);
  };
  return store.place.apply(removals, removed, cancel);
}

}  // namespace stage::backup
