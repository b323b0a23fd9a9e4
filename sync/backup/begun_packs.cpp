#include "sync/backup/begun_packs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/state/ledger_rows.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kProgressKind = "stage-progress";

std::string progress_path(const State& state, PackId pack) {
  return join_path(state.folder, pack.name() + ".progress");
}

/// Empty unless the parts that the note names are there as they were written.
std::optional<BegunPack> read_progress(const Store& store, const State& state, PackId id) {
  const auto text = read_file(progress_path(state, id), 128 * kMiB);
  auto begun = text ? parse_progress(*text) : std::nullopt;
  if (!begun) return std::nullopt;
  LonePack& pack = begun->pack;
  const StoredPack& files = store.inventory.unfinished_packs.at(id);
  if (files.sound_length(&pack.shape) != pack.shape.plain_size()) return std::nullopt;
  pack.stem = store.at(id.stem());
  for (const auto& [number, part] : files.parts) {
    if (number <= pack.shape.parts.size())
      pack.files.emplace(store.at(join_path(kPacks, part.name)), part);
  }
  return begun;
}

}  // namespace

std::optional<BegunPack> parse_progress(std::string_view note) {
  const auto lines = split(note, '\n');
  if (lines.size() != 4 || !check_heading(split(lines[0], '\t'), kProgressKind, 1))
    return std::nullopt;
  const auto partial = parse_partial(split(lines[1], '\t'));
  auto shape = PackShape::parse(split(lines[2], '\t'));
  if (!partial || !shape) return std::nullopt;
  return BegunPack{{.member = {{partial->first}}, .shape = std::move(*shape)}, partial->second};
}

void note_progress(const State& state, const BegunPack& begun) {
  (void)replace_private_file(progress_path(state, id_of(begun.pack)),
                             fmt::format("{}\t1\n{}\n{}\n", kProgressKind,
                                         format_partial(begun.pack.member.path, begun.partial),
                                         begun.pack.shape.fields()));
}

void forget_progress(const State& state, PackId pack) {
  ::unlink(progress_path(state, pack).c_str());
}

Result<ByName<BegunPack>> take_up_begun_packs(const Store& store, const BackupPlan& plan,
                                              const State& state, const Cancel& cancel) {
  ByName<BegunPack> noted;
  for (const auto& [id, files] : store.inventory.unfinished_packs) {
    if (auto begun = read_progress(store, state, id)) noted[begun->pack.member.path] = *begun;
  }
  ByName<BegunPack> useful;
  ByName<Entry> kept;
  for (const Uploads& uploads : plan.uploads) {
    for (auto next = uploads.plain.read(); !noted.empty() && next.front() != nullptr; next.pop()) {
      const PlainUpload& upload = *next.front();
      auto begun = noted.extract(upload.path);
      if (!begun || !upload.is_hidden || begun.mapped().partial.source != upload.entry.stamp)
        continue;
      kept.insert(begun.mapped().pack.files.begin(), begun.mapped().pack.files.end());
      useful.insert(std::move(begun));
    }
  }
  std::vector<std::string> litter;
  for (const auto& [id, files] : store.inventory.unfinished_packs) {
    const std::size_t before = litter.size();
    for (const auto& [path, entry] : files.files()) {
      if (!kept.contains(store.at(path))) litter.push_back(store.at(path));
    }
    if (litter.size() - before == files.parts.size()) forget_progress(state, id);
  }
  STAGE_TRY(remove_unnamed_packs(store, litter, cancel));
  return useful;
}

}  // namespace stage::backup
