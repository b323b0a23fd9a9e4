#include "sync/inside/alignment.hpp"

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "sync/state/related_ledgers.hpp"

namespace stage {
namespace {

/// A laptop and a cluster may have the same path. Only a run from this machine shows which is
/// meant, as a cluster goes by other names on its own nodes.
bool is_on_another_machine(const backup::Snapshot& run, const Transport& place) {
  const bool was_local = run.is_of_exec() || run.source.starts_with(run.host + ":/");
  return run.host == host_name() && was_local != place.capabilities().local;
}

std::string longest_end_in(const backup::Catalog& catalog, const std::string& real_path) {
  std::string longest;
  for (const backup::Version& version : catalog.versions()) {
    if (version.path.size() > longest.size() && real_path.ends_with('/' + version.path))
      longest = version.path;
  }
  return longest;
}

}  // namespace

std::optional<std::string> Alignment::in_backup(std::string_view path) const {
  if (!is_within(path, real_path)) return std::nullopt;
  return join_path(part, path_below(real_path, path));
}

Alignment align(const backup::Store& store, const std::string& part, const Transport& place,
                const std::string& real_path) {
  std::optional<backup::Snapshot> run;
  for (const auto& [number, snapshot] : store.snapshots()) {
    if (!snapshot.source.empty()) run = snapshot;
  }
  if (run) {
    const std::string source = join_path(path_of_end(run->source), part);
    if (is_within(real_path, source) || is_within(source, real_path))
      return {source, part, !is_on_another_machine(*run, place)};
  }
  return {real_path, part.empty() ? longest_end_in(store.catalog, real_path) : part};
}

}  // namespace stage
