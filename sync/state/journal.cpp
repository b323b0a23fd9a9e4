#include "sync/state/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/paths.hpp"
#include "base/spare_folder.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

constexpr std::string_view kKind = "stage-journal";
constexpr int kVersion = 1;
constexpr std::size_t kSumDigits = 8;
constexpr std::size_t kLargest = 16 * kGiB;

std::string sum_of(std::string_view row) { return Digest::of(row).hex().substr(0, kSumDigits); }

std::string line_of(std::string_view row) { return fmt::format("{}\t{}\n", sum_of(row), row); }

Result<bool> replay_file(const std::string& path, const Journal::TakeRow& take_row) {
  const auto text = read_file(path, kLargest);
  if (text.is(ErrorKind::not_found)) return false;
  const Status read = text ? Journal::read_rows(*text, take_row) : text.error();
  if (!read) return read.error().within(printable(path));
  return true;
}

}  // namespace

Journal::Journal(const std::string& path, std::string first_row)
    : path_(path),
      spare_path_(join_path(spare_folder_for(std::string(parent_of(path))), name_of(path))),
      first_row_(std::move(first_row)) {}

Result<bool> Journal::replay(const TakeRow& take_row) const { return replay_file(path_, take_row); }

Result<bool> Journal::replay_spare(const TakeRow& take_row) {
  if (!is_private_folder(std::string(parent_of(spare_path_)))) return false;
  STAGE_ASSIGN(const bool found, replay_file(spare_path_, take_row));
  // New rows must come after those, until all have gone into the ledger.
  uses_spare_ |= found;
  return found;
}

Status Journal::read_rows(std::string_view text, const TakeRow& take_row) {
  for (const std::string_view line : split(text, '\n')) {
    if (line.size() <= kSumDigits) continue;
    const std::string_view content = line.substr(kSumDigits + 1);
    if (!line.starts_with(sum_of(content))) continue;
    const Row row = split(content, '\t');
    if (row[0] == kKind) {
      STAGE_TRY(check_heading(row, kKind, kVersion));
    } else {
      take_row(row);
    }
  }
  return {};
}

void Journal::add(std::string_view row) { pending_ += line_of(row); }

Status Journal::flush() {
  if (pending_.empty()) return {};
  const std::string rows = std::exchange(pending_, {});
  if (!uses_spare_ && append(path_, rows)) return {};
  uses_spare_ = true;
  STAGE_TRY(make_spare_folder(std::string(parent_of(spare_path_))));
  return append(spare_path_, rows);
}

// Opened each time: a run can have more ledgers than it may have open files, and NFS reports a full
// quota only on closing.
Status Journal::append(const std::string& path, const std::string& rows) {
  STAGE_ASSIGN(Fd file, open_file(path, O_WRONLY | O_CREAT | O_APPEND));
  if (std::exchange(begun_, path) != path) {
    // The newline ends whatever line a killed run left unfinished.
    STAGE_TRY(write_all(
        file.get(), '\n' + line_of(fmt::format("{}\t{}", kKind, kVersion)) + line_of(first_row_)));
  }
  STAGE_TRY(write_all(file.get(), rows));
  return file.close();
}

void Journal::remove() {
  pending_.clear();
  begun_.clear();
  ::unlink(path_.c_str());
  if (!std::exchange(uses_spare_, false)) return;
  ::unlink(spare_path_.c_str());
  ::rmdir(std::string(parent_of(spare_path_)).c_str());
}

}  // namespace stage
