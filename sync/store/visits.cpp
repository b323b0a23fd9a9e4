#include "sync/store/visits.hpp"

#include <fmt/format.h>

#include <array>

#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/store/store_writer.hpp"

namespace stage::backup {
namespace {

constexpr std::array<std::string_view, 4> kVisitWords{"backup", "check", "read", "fault"};

std::uint32_t folder_of(const Store& store) {
  return static_cast<std::uint32_t>(Digest::of(store.root.path).low);
}

}  // namespace

std::string_view word_for(Visit::Of of) { return kVisitWords.at(static_cast<std::size_t>(of)); }

std::optional<Visit::Of> parse_visit_word(std::string_view word) {
  const auto* const found = std::ranges::find(kVisitWords, word);
  if (found == kVisitWords.end()) return std::nullopt;
  return static_cast<Visit::Of>(found - kVisitWords.begin());
}

std::optional<Visit> Visit::parse(std::string_view path) {
  if (!path.starts_with(kVisited)) return std::nullopt;
  const auto fields = split(path.substr(kVisited.size()), '-');
  if (fields.size() != 3) return std::nullopt;
  const auto of = parse_visit_word(fields[0]);
  const auto time = parse_integer<std::int64_t>(fields[1]);
  const auto folder = parse_integer<std::uint32_t>(fields[2], 16);
  return of && time && folder ? std::optional(Visit{*of, *time, *folder}) : std::nullopt;
}

std::string Visit::path() const {
  return fmt::format("{}{}-{}-{:08x}", kVisited, word_for(of), time, folder);
}

bool Visit::counts_for(const Store& store) const {
  return !is_a_check() || folder == folder_of(store);
}

Visit note_visit(const Store& store, Visit::Of of, const Cancel& cancel) {
  const Visit visit{of, wall_clock().seconds, folder_of(store)};
  if (store.is_version_1) return visit;
  const FileStyle style = style_of(store);
  if (!write_whole(store.place, style.target(store.at(visit.path())), "stage-last\t1\n", cancel))
    return visit;
  std::vector<std::string> earlier;
  for (const Visit& other : store.inventory.visits) {
    if (other.is_a_check() == visit.is_a_check() && other != visit)
      earlier.push_back(store.at(other.path()));
  }
  (void)remove_own_files(store.place, earlier, cancel);
  return visit;
}

}  // namespace stage::backup
