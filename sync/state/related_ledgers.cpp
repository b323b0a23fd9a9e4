#include "sync/state/related_ledgers.hpp"

#include <fcntl.h>

#include <filesystem>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

/// Holds zstd's first block, and so the row that names the pair.
constexpr std::size_t kHeadSize = 132 * kKiB;

std::optional<std::pair<std::string, std::string>> ends_named_in(
    const std::filesystem::path& path) {
  const bool is_ledger = path.extension() == ".ledger";
  if (!is_ledger && path.extension() != ".journal") return std::nullopt;
  const auto file = open_file(path, O_RDONLY);
  const auto head = file ? read_at(file->get(), 0, kHeadSize) : file.error();
  if (!head) return std::nullopt;

  std::optional<std::pair<std::string, std::string>> ends;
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

}  // namespace

LedgerIndex::LedgerIndex(std::string state_folder) : folder_(std::move(state_folder)) {
  std::error_code unreadable;
  for (std::filesystem::directory_iterator item(folder_, unreadable), end;
       !unreadable && item != end; item.increment(unreadable)) {
    if (const auto ends = ends_named_in(item->path())) {
      const std::string stem = item->path().stem();
      const std::string partition = stem.substr(std::min(stem.find('-'), stem.size()));
      ends_.insert(
          {{ends->first, ends->second, partition}, {ends->second, ends->first, partition}});
    }
  }
}

void LedgerIndex::inform(Ledger& ledger) const {
  for (auto& other : overlapping(ledger)) {
    if (other->load()) ledger.hear_from(*other);
    other.reset();
  }
}

std::vector<std::unique_ptr<Ledger>> LedgerIndex::overlapping(const Ledger& ledger) const {
  std::vector<std::unique_ptr<Ledger>> others;
  const std::string& ours = ledger.destination_end();
  for (const auto& [source, destination, partition] : ends_) {
    if (!is_within(ours, destination) && !is_within(destination, ours)) continue;
    // Shares of one division have no file in common.
    if (source == ledger.source_end() && destination == ours &&
        division_of(partition) == division_of(ledger.partition()))
      continue;
    others.push_back(std::make_unique<Ledger>(folder_, source, destination, partition));
  }
  return others;
}

}  // namespace stage
