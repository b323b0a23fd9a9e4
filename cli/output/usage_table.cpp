#include "cli/output/usage_table.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/output/columns.hpp"
#include "cli/output/console.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kUsageBar = 6;

std::string with_bar(const std::string& figure, double share) {
  const auto filled = static_cast<std::size_t>(std::lround(share * kUsageBar));
  return fmt::format("{} {:.<{}}", figure, std::string(filled, '#'), kUsageBar);
}

std::vector<std::string> amount_cells(const Amount& part, const Amount& whole) {
  return {with_bar(format_bytes(part.bytes), share_of(part, whole, Heavy::bytes)),
          with_bar(format_count(part.files), share_of(part, whole, Heavy::files))};
}

std::vector<std::string> amount_titles() {
  const std::string blank(kUsageBar + 1, ' ');
  return {"Size" + blank, "Files" + blank};
}

/// Only all is 100%, and only nothing is 0%.
std::string percentage(const Amount& part, const Amount& whole, Heavy by) {
  if (part.files == 0 || part.files == whole.files) return part.files == 0 ? "0%" : "100%";
  const bool by_files = by == Heavy::files || whole.bytes == 0;
  const double share = share_of(part, whole, by_files ? Heavy::files : Heavy::bytes);
  return fmt::format("{:.0f}%", std::clamp(share * 100, 1.0, 99.0));
}

std::vector<std::string> as_a_table(Rows rows) {
  const std::size_t last = rows[0].size() - 1;
  std::set<std::size_t> figures;
  for (std::size_t column = 0; column < last; ++column) figures.insert(column);
  fit_column(rows, last, 2, Console::room_for_results());
  return in_columns(rows, 2, figures);
}

}  // namespace

std::vector<std::string> usage_lines(const Usage& usage, const std::vector<Culprit>& rows, Heavy by,
                                     const std::vector<ShareColumn>& columns) {
  // Sizes take the room that the bars would.
  const bool has_bars = columns.empty() || !columns[0].in_bytes;
  Rows table{has_bars ? amount_titles() : std::vector<std::string>()};
  for (const ShareColumn& column : columns) table[0].emplace_back(column.title);
  table[0].emplace_back("Path");
  std::vector<Culprit> all{{&usage.root(), &usage.root()}};
  all.insert(all.end(), rows.begin(), rows.end());
  for (const auto& [weight, above, depth] : all) {
    auto& row = table.emplace_back();
    if (has_bars) row = amount_cells(weight->all, usage.root().all);
    for (const ShareColumn& column : columns) {
      const Amount& part = weight->of(column.share);
      row.push_back(!column.in_bytes  ? percentage(part, weight->all, by)
                    : part.files == 0 ? "-"
                                      : format_bytes(part.bytes));
    }
    row.push_back(std::string(2 * depth, ' ') +
                  (weight == above ? "." : printable(path_below(above->path, weight->path))) +
                  (weight->is_folder ? "/" : "") + (weight->remakeable != nullptr ? " *" : "") +
                  (weight->is_a_backup ? " (backup)" : ""));
  }
  return as_a_table(std::move(table));
}

std::vector<std::string> owner_lines(const Usage& usage,
                                     const std::map<std::uint32_t, std::string>& names) {
  std::multimap<double, std::uint32_t, std::greater<>> heaviest_first;
  for (const auto& [owner, amount] : usage.by_owner)
    heaviest_first.emplace(share_of(amount, usage.root().all, Heavy::either), owner);
  Rows table{amount_titles()};
  table[0].emplace_back("Owner");
  for (const auto& [share, owner] : heaviest_first) {
    table.push_back(amount_cells(usage.by_owner.at(owner), usage.root().all));
    table.back().push_back(printable(names.at(owner)));
  }
  return as_a_table(std::move(table));
}

Json weight_as_json(const Weight& folder, const std::vector<ShareColumn>& columns) {
  Json item;
  item.name("path", folder.path.empty() ? "." : folder.path)
      .count("bytes", folder.all.bytes)
      .count("files", folder.all.files)
      .count("folders", folder.folders)
      .text("remakeable",
            folder.remakeable == nullptr ? std::nullopt : std::optional(folder.remakeable->what));
  for (const ShareColumn& column : columns) {
    item.count(std::string("bytes_") + column.key, folder.of(column.share).bytes)
        .count(std::string("files_") + column.key, folder.of(column.share).files);
  }
  return item;
}

}  // namespace stage::cli
