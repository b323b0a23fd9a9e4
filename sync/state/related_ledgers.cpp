#include "sync/state/related_ledgers.hpp"

#include <fcntl.h>

#include <filesystem>

#include "base/folder_items.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

/// Holds zstd's first block, and so the row that names the pair.
constexpr std::size_t kHeadSize = 132 * kKiB;

using Ends = std::optional<std::pair<std::string, std::string>>;

Result<Ends> ends_named_in(const std::filesystem::path& path) {
  const bool is_ledger = path.extension() == ".ledger";
  if (!is_ledger && path.extension() != ".journal") return Ends();
  const auto file = open_file(path, O_RDONLY);
  const auto head = file ? read_at(file->get(), 0, kHeadSize) : file.error();
  if (head.is(ErrorKind::not_found)) return Ends();
  if (!head) return head.error().within("cannot read " + printable(path.string()));

  Ends ends;
  const auto take = [&ends](const Row& row) {
    if (row.size() == 3 && row[0] == "pair") {
      ends = {unescape_field(row[1]).value_or(""), unescape_field(row[2]).value_or("")};
    }
    return false;
  };
  (void)(is_ledger ? TableReader(std::string(Ledger::kKind), Ledger::kVersion, take).add(*head)
                   : Journal::read_rows(*head, take));
  return ends;
}

std::string division_of(const std::string& partition) {
  return partition.substr(std::min(partition.find("of"), partition.size()));
}

bool overlap(std::string_view a, std::string_view b) { return is_within(a, b) || is_within(b, a); }

/// Nothing is moved into a backup or into shards.
bool is_a_plain_folder(std::string_view end) {
  return !end.starts_with("backup ") && !end.starts_with("archive ");
}

std::string_view account_of_end(std::string_view end) { return end.substr(0, end.find(":/")); }

}  // namespace

std::string_view path_of_end(std::string_view end) { return end.substr(end.find(":/") + 1); }

LedgerIndex::LedgerIndex(std::string state_folder) : folder_(std::move(state_folder)) {
  for (const auto& item : items_in(folder_)) {
    const auto ends = ends_named_in(item);
    if (!ends) readable_ = ends.error();
    if (!ends || !*ends) continue;
    const auto& [left, right] = **ends;
    const std::string stem = item.stem();
    const std::string partition = stem.substr(std::min(stem.find('-'), stem.size()));
    ends_.insert({{left, right, partition}, {right, left, partition}});
  }
}

void LedgerIndex::inform(Ledger& ledger) const {
  if (!readable_) ledger.note_unreadable_neighbour();
  const auto first = ends_.lower_bound({ledger.source_end(), ledger.destination_end(), ""});
  if (first != ends_.end() && (*first)[0] == ledger.source_end() &&
      (*first)[1] == ledger.destination_end())
    ledger.note_history();
  for (auto& other : overlapping(ledger)) {
    // No file comes from a backup's ledger, which only has the blocks of what was saved.
    if (other->source_end().starts_with("backup ")) continue;
    if (other->load()) ledger.hear_from(*other);
    if (!other->knows_all_moves()) ledger.note_unreadable_neighbour();
    other.reset();
  }
}

LedgerIndex::Ledgers LedgerIndex::at_other_addresses(const Ledger& ledger) const {
  Ledgers others;
  const std::string& ours = ledger.destination_end();
  for (const auto& [source, destination, partition] : ends_) {
    if (!is_a_plain_folder(ours) || !is_a_plain_folder(source) || !is_a_plain_folder(destination))
      continue;
    const bool is_own_reverse = source == ours && destination == ledger.source_end();
    if (is_own_reverse || account_of_end(destination) == account_of_end(ours)) continue;
    if (overlap(path_of_end(destination), path_of_end(ours)) ||
        overlap(source, ledger.source_end()))
      others.push_back(std::make_unique<Ledger>(folder_, source, destination, partition));
  }
  return others;
}

LedgerIndex::Ledgers LedgerIndex::overlapping(const Ledger& ledger) const {
  Ledgers others;
  const std::string& ours = ledger.destination_end();
  for (const auto& [source, destination, partition] : ends_) {
    if (!overlap(ours, destination)) continue;
    // The --shard jobs of one array have no file in common.
    if (source == ledger.source_end() && destination == ours &&
        division_of(partition) == division_of(ledger.partition()))
      continue;
    others.push_back(std::make_unique<Ledger>(folder_, source, destination, partition));
  }
  return others;
}

}  // namespace stage
