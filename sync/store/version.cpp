#include "sync/store/version.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/records.hpp"
#include "base/text.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kStartOf = "start:";

std::string format_stored(const Version& version) {
  const Stored& stored = version.stored;
  switch (stored.in) {
    case Stored::In::longer: return std::string(kStartOf) + version.body().digest.hex();
    case Stored::In::own_name: return fmt::format(FMT_COMPILE("own:{}"), stored.copy_time);
    case Stored::In::pack:
      return fmt::format(FMT_COMPILE("pack:{}:{}"), stored.pack.name(), stored.offset);
    case Stored::In::versions: return "versions";
    case Stored::In::dropped: return "dropped";
    case Stored::In::nothing: break;
  }
  return "-";
}

std::optional<std::int64_t> number_after(std::string_view start, std::string_view field) {
  return field.starts_with(start) ? parse_integer<std::int64_t>(field.substr(start.size()))
                                  : std::nullopt;
}

std::optional<Stored> parse_stored(std::string_view field) {
  constexpr std::string_view kPackStart = "pack:";
  if (field == "-") return Stored{};
  if (field == "versions") return Stored{Stored::In::versions};
  if (field == "dropped") return Stored{Stored::In::dropped};
  if (const auto time = number_after("own:", field))
    return Stored{.in = Stored::In::own_name, .copy_time = *time};
  if (!field.starts_with(kPackStart)) return std::nullopt;
  field.remove_prefix(kPackStart.size());
  const auto pack = PackId::parse(field.substr(0, field.find(':')));
  const auto offset = parse_integer<std::int64_t>(field.substr(field.find(':') + 1));
  if (!pack || !offset || *offset < 0) return std::nullopt;
  return Stored::packed(*pack, *offset);
}

constexpr std::array<std::string_view, 6> kFates{"lost",    "mass-loss", "moved",
                                                 "rotated", "withdrawn", "meant"};

std::string format_marks(const Version& version) {
  std::string marks;
  const auto add = [&marks](std::string_view mark) { (marks += marks.empty() ? "" : ",") += mark; };
  if (version.gone_at) add("gone=" + std::to_string(*version.gone_at));
  if (version.fate != Fate::lost) add(word_for(version.fate));
  if (version.wholeness != Wholeness::unknown) add(word_for(version.wholeness));
  if (version.made_at) add("made=" + format_time(*version.made_at));
  return marks.empty() ? "-" : marks;
}

bool take_mark(std::string_view mark, Version& version) {
  if (mark.starts_with("gone=")) return (version.gone_at = number_after("gone=", mark)).has_value();
  if (mark.starts_with("made=")) return (version.made_at = parse_time(mark.substr(5))).has_value();
  if (const Wholeness wholeness = parse_wholeness(mark); wholeness != Wholeness::unknown) {
    version.wholeness = wholeness;
    return version.is_file();
  }
  const auto* fate = std::ranges::find(kFates, mark);
  version.fate = static_cast<Fate>(fate - kFates.begin());
  return fate != kFates.end() && version.gone_at;
}

}  // namespace

std::string_view word_for(Fate fate) { return kFates.at(static_cast<std::size_t>(fate)); }

std::optional<Version> Version::parse(const Row& row) {
  auto item = row.size() == kItemFields + 4 ? parse_item(row) : std::nullopt;
  if (!item) return std::nullopt;
  const auto first = parse_integer<std::uint32_t>(row[7]);
  const auto last = row[8] == "-" ? kStillLive : parse_integer<std::uint32_t>(row[8]);
  const auto longer =
      row[9].starts_with(kStartOf) ? Digest::parse(row[9].substr(kStartOf.size())) : std::nullopt;
  const auto stored = longer ? Stored{Stored::In::longer} : parse_stored(row[9]);
  if (!first || !last || *last < *first || !stored ||
      (stored->in != Stored::In::dropped && item->is_file() == (stored->in == Stored::In::nothing)))
    return std::nullopt;
  Version version{std::move(*item), *first, *last, *stored};
  if (longer) version.longer = {*longer, 0, {Stored::In::versions}};
  const auto take = [&version](std::string_view mark) { return take_mark(mark, version); };
  if ((row[10] != "-" && !std::ranges::all_of(split(row[10], ','), take)) ||
      (version.gone_at && version.is_live()))
    return std::nullopt;
  return version;
}

std::string Version::row() const {
  return fmt::format(FMT_COMPILE("{}\t{}\t{}\t{}\t{}"), format_item(*this), first,
                     is_live() ? "-" : std::to_string(last), format_stored(*this),
                     format_marks(*this));
}

std::optional<std::uint32_t> Version::last_among(const std::set<std::uint32_t>& snapshots) const {
  const auto after = snapshots.upper_bound(last);
  if (after == snapshots.begin() || *std::prev(after) < first) return std::nullopt;
  return *std::prev(after);
}

// Two NULs sort before the separator and first letter of any path below this one.
std::string Version::key() const {
  return tree_order_key(path).append(2, '\0') + number_key(first);
}

std::strong_ordering compare_keys(const Version& a, const Version& b) {
  const auto by_path = compare_paths(a.path, b.path);
  return std::is_eq(by_path) ? a.first <=> b.first : by_path;
}

const Version* live_version(const History& history) {
  return !history.empty() && history.back().is_live() ? &history.back() : nullptr;
}

void link_starts(History& history) {
  if (std::ranges::none_of(history, &Version::is_a_start)) return;
  std::vector<Version*> longest_first;
  for (Version& version : history) {
    if (version.has_content()) longest_first.push_back(&version);
  }
  std::ranges::stable_sort(longest_first, std::greater(),
                           [](const Version* version) { return version->stamp.size; });
  std::map<Digest, Body> bodies;
  for (Version* version : longest_first) {
    if (const auto found = bodies.find(version->body().digest);
        version->is_a_start() && found != bodies.end())
      version->longer = found->second;
    bodies[version->digest] = version->body();
  }
}

const Version& stand_in_for(const History& history, const Version& version) {
  for (auto earlier = &version - history.data(); version.is_cut() && earlier-- > 0;) {
    if (!history[earlier].is_file() || history[earlier].is_retired()) break;
    if (history[earlier].outranks_cut()) return history[earlier];
  }
  return version;
}

Wholeness wholeness_after(const History& history, std::uint64_t size, Wholeness by_itself) {
  const bool was_emptied = size == 0 && !history.empty() && !history.back().is_retired() &&
                           history.back().wholeness != Wholeness::unknown;
  return was_emptied ? Wholeness::cut : by_itself;
}

const Version* holder_of(const History& history, const Entry& copy) {
  if (copy.kind != Kind::file || copy.altered) return nullptr;
  for (auto version = history.rbegin(); version != history.rend(); ++version) {
    if (version->stored == Stored::under_its_name(copy) && version->stamp.size == copy.stamp.size)
      return &*version;
  }
  return nullptr;
}

std::optional<Digest> expected_under_its_name(const History& history) {
  for (auto version = history.rbegin(); version != history.rend(); ++version) {
    if (version->stored.in == Stored::In::own_name) return version->digest;
    if (!version->is_cut()) break;
  }
  return std::nullopt;
}

History distinct_versions(const History& history) {
  History distinct;
  for (Version version : history) {
    if (version.is_dropped()) continue;
    if (!distinct.empty() && distinct.back().is_replaced() &&
        distinct.back().last + 1 == version.first && distinct.back().kind == version.kind &&
        distinct.back().digest == version.digest && distinct.back().target == version.target) {
      version.first = distinct.back().first;
      distinct.pop_back();
    }
    distinct.push_back(std::move(version));
  }
  return distinct;
}

}  // namespace stage::backup
