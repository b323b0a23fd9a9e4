#include "sync/backup/manifest.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::backup {
namespace {

using State = Version::State;

std::string format_version(const Version& version) {
  const std::string state = version.is_live() ? "live"
                            : version.state == State::replaced
                                ? "replaced"
                                : fmt::format("gone:{}", version.gone_at);
  return fmt::format(FMT_COMPILE("{}\t{}\t{}\t{}\t{}"), format_item(version), state, version.first,
                     version.is_live() ? "-" : std::to_string(version.last),
                     version.copy_time ? std::to_string(*version.copy_time) : "-");
}

/// Folders and links have no content to keep, so theirs is one version that changes in place.
bool same_version(const Item& a, const Item& b) { return a.kind == b.kind && a.digest == b.digest; }

Manifest::Edit difference(const Version& old, const Item& item,
                          std::optional<std::int64_t> copy_time) {
  if (old.mode != item.mode || old.target != item.target) return Manifest::Edit::tree;
  // A folder's time moves with every scratch file, and is not worth a snapshot by itself.
  if (!item.is_file()) return Manifest::Edit::none;
  if (!same_time(old.stamp.mtime, item.stamp.mtime)) return Manifest::Edit::tree;
  const bool same =
      old.stamp == item.stamp && old.trusted == item.trusted && old.copy_time == copy_time;
  return same ? Manifest::Edit::none : Manifest::Edit::stamps;
}

}  // namespace

std::optional<SnapshotId> SnapshotId::parse(std::string_view file_name) {
  if (!file_name.ends_with(".zst")) return std::nullopt;
  const auto parts = split(file_name.substr(0, file_name.size() - 4), 'r');
  const auto number = parse_integer<std::uint32_t>(parts[0]);
  const auto revision = parts.size() == 1 ? 0 : parse_integer<std::uint32_t>(parts[1]);
  if (!number || !revision || SnapshotId{*number, *revision}.file_name() != file_name)
    return std::nullopt;
  return SnapshotId{*number, *revision};
}

std::string SnapshotId::file_name() const {
  return revision == 0 ? fmt::format("{:06}.zst", number)
                       : fmt::format("{:06}r{}.zst", number, revision);
}

bool RunInfo::take(const Row& row) {
  if (row.size() != 8 || row[0] != "run") return false;
  const auto when = parse_integer<std::int64_t>(row[1]);
  const auto count = [&row](std::size_t field) {
    return parse_integer<std::uint64_t>(row[field]).value_or(0);
  };
  *this = {when.value_or(0),
           row[2] == "complete",
           unescape_field(row[3]).value_or(""),
           unescape_field(row[4]).value_or(""),
           count(5),
           count(6),
           count(7)};
  return when.has_value();
}

std::optional<Version> Version::parse(const Row& row) {
  auto item = row.size() == kItemFields + 4 ? parse_item(row) : std::nullopt;
  if (!item) return std::nullopt;
  Version version{std::move(*item)};
  const auto gone_at =
      row[7].starts_with("gone:") ? parse_integer<std::int64_t>(row[7].substr(5)) : std::nullopt;
  if (!gone_at && row[7] != "live" && row[7] != "replaced") return std::nullopt;
  version.state = gone_at ? State::gone : row[7] == "live" ? State::live : State::replaced;
  version.gone_at = gone_at.value_or(0);
  const auto first = parse_integer<std::uint32_t>(row[8]);
  const auto last = version.is_live() ? 0 : parse_integer<std::uint32_t>(row[9]);
  if (!first || !last) return std::nullopt;
  version.first = *first;
  version.last = *last;
  version.copy_time = parse_integer<std::int64_t>(row[10]);
  return version;
}

bool Manifest::take_row(const Row& row) {
  if (run.take(row)) return true;
  auto version = Version::parse(row);
  if (!version) return false;
  paths.try_emplace(paths.end(), version->path)->second.push_back(std::move(*version));
  return true;
}

Result<std::string> Manifest::bytes() const {
  return table_bytes(kManifestFormat, [this](TableWriter& table) {
    table.add(fmt::format("run\t{}\t{}\t{}\t{}\t{}\t{}\t{}", run.time,
                          run.complete ? "complete" : "partial", escape_field(run.host),
                          escape_field(run.source), run.added, run.changed, run.vanished));
    for (const auto& [path, history] : paths) {
      for (const Version& version : history) table.add(format_version(version));
    }
  });
}

const Version* Manifest::newest(std::string_view path) const {
  const History* history = find_named(paths, path);
  return history == nullptr ? nullptr : &history->back();
}

const Version* Manifest::holder(std::string_view path, const Entry& plain) const {
  const History* history = find_named(paths, path);
  if (history == nullptr || plain.kind != Kind::file || plain.altered) return nullptr;
  const auto found =
      std::find_if(history->rbegin(), history->rend(), [&plain](const Version& version) {
        return version.copy_time == plain.stamp.mtime.seconds &&
               version.stamp.size == plain.stamp.size;
      });
  return found == history->rend() ? nullptr : &*found;
}

bool Manifest::has(const Item& item) const {
  const History* history = find_named(paths, item.path);
  return history != nullptr &&
         std::any_of(history->begin(), history->end(),
                     [&item](const Version& version) { return same_version(version, item); });
}

DigestSet Manifest::digests() const {
  DigestSet all(paths.size());
  for (const auto& [path, history] : paths) {
    for (const Version& version : history) {
      if (version.is_file()) all.insert(version.digest);
    }
  }
  return all;
}

void Manifest::record(const Item& item, std::optional<std::int64_t> copy_time,
                      std::uint32_t number) {
  History& history = paths[item.path];
  const bool counts = item.kind != Kind::folder;
  if (!history.empty() && history.back().is_live() && same_version(history.back(), item)) {
    const Edit kind = difference(history.back(), item, copy_time);
    run.changed += kind == Edit::tree && counts ? 1 : 0;
    note(kind);
    static_cast<Item&>(history.back()) = item;
    history.back().copy_time = copy_time;
    return;
  }
  note(Edit::tree);
  const bool was_live = !history.empty() && history.back().is_live();
  (was_live ? run.changed : run.added) += counts ? 1 : 0;
  if (was_live && history.back().kind != item.kind) {
    mark_gone(item.path, number);
  } else if (was_live) {
    history.back().state = State::replaced;
    history.back().last = number - 1;
  }
  Version fresh{item, State::live, 0, number, 0, copy_time};
  // A version that comes back, as after a restore, is no longer gone.
  std::erase_if(history, [&](const Version& old) {
    if (old.state != State::gone || !same_version(old, item)) return false;
    fresh.first = std::min(fresh.first, old.first);
    return true;
  });
  history.push_back(std::move(fresh));
}

void Manifest::mark_gone(std::string_view path, std::uint32_t number) {
  Version& version = paths.find(path)->second.back();
  version.state = State::gone;
  version.gone_at = wall_clock().seconds;
  version.last = number - 1;
  run.vanished += version.kind == Kind::folder ? 0 : 1;
  note(Edit::tree);
}

std::uint64_t Manifest::keep_versions(std::size_t most) {
  std::uint64_t dropped = 0;
  const auto is_replaced = [](const Version& version) { return version.state == State::replaced; };
  for (auto& [path, history] : paths) {
    auto count =
        static_cast<std::size_t>(std::count_if(history.begin(), history.end(), is_replaced)) + 1;
    for (; count > std::max<std::size_t>(most, 1); --count, ++dropped)
      history.erase(std::ranges::find_if(history, is_replaced));
  }
  if (dropped > 0) note(Edit::stamps);
  return dropped;
}

}  // namespace stage::backup
