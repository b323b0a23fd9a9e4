#include "transports/sftp/helper/messages.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"

namespace stage::sftp::helper {

std::string command() { return fmt::format("~/{}/{} serve", kFolder, kProgram); }

// The last number goes up whenever a message changes.
std::string_view version() { return STAGE_VERSION "-3"; }

Result<Listing> entries_in(std::string_view part) {
  auto listed = unpack<ListPart>(part);
  const auto is_sound = [](const Entry& entry) {
    return is_plain_name(entry.name) && entry.name.size() <= kLongestName &&
           entry.target.find('\0') == std::string::npos &&
           (entry.kind != Kind::link || !entry.target.empty());
  };
  if (!listed || !std::ranges::all_of(listed->entries, is_sound)) return malformed_reply();
  if (listed->failure) return *listed->failure;
  return std::move(listed->entries);
}

Result<std::vector<Summarized>> summaries_in(std::string_view stream, std::size_t count) {
  const auto bytes = expanded(stream, kGiB / 4);
  auto files = bytes ? decoded<std::vector<Summarized>>(*bytes) : std::nullopt;
  const auto is_sound = [](const Summarized& file) {
    const Entry& opened = file.summary.opened;
    const std::uint64_t size = opened.stamp.size;
    return opened.kind == Kind::file &&
           file.summary.blocks.size() == (size <= kBlockSize ? 0 : (size - 1) / kBlockSize + 1);
  };
  if (!files || files->size() != count || !std::ranges::all_of(*files, is_sound))
    return malformed_reply();
  return std::move(*files);
}

}  // namespace stage::sftp::helper
