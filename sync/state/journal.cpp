#include "sync/state/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/text.hpp"

namespace stage {
namespace {

constexpr std::string_view kKind = "stage-journal";
constexpr int kVersion = 1;
constexpr std::size_t kSumDigits = 8;
constexpr std::size_t kLargest = 16 * kGiB;

std::string sum_of(std::string_view row) { return Digest::of(row).hex().substr(0, kSumDigits); }

std::string line_of(std::string_view row) { return fmt::format("{}\t{}\n", sum_of(row), row); }

}  // namespace

Result<bool> Journal::replay(const std::function<bool(const Row&)>& take_row) const {
  const auto text = read_file(path_, kLargest);
  if (!text) return false;
  STAGE_TRY(read_rows(*text, take_row));
  return true;
}

Status Journal::read_rows(std::string_view text, const std::function<bool(const Row&)>& take_row) {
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
  if (!file_) {
    STAGE_ASSIGN(file_, open_file(path_, O_WRONLY | O_CREAT | O_APPEND));
    // The newline ends whatever line a killed run left unfinished.
    STAGE_TRY(write_all(
        file_.get(), '\n' + line_of(fmt::format("{}\t{}", kKind, kVersion)) + line_of(first_row_)));
  }
  return write_all(file_.get(), rows);
}

void Journal::remove() {
  pending_.clear();
  (void)file_.close();
  ::unlink(path_.c_str());
}

}  // namespace stage
