#include "transports/sftp/find.hpp"

#include <fmt/format.h>

#include <span>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/sftp/lines.hpp"

namespace stage::sftp {
namespace {

/// Only a find's exit code shows that its listings are whole, so each takes this many folders.
constexpr std::size_t kFoldersInAFind = 50;
/// They are all held until then. Folders with more are left to SFTP.
constexpr std::size_t kMostNamesInAFind = 500'000;
constexpr Millis kStartPatience{5'000};

// Names travel on stdin. Each entry is two fields, ended by NUL: its facts and a link's text.
std::string find_command() {
  const std::string one =
      R"(find -H "$@" -maxdepth 1 -printf "%d %y %m %s %T@ %A@ %n %U %p\0%l\0" 2>/dev/null; printf "exit $?\0\0")";
  return "sh -c " +
         shell_quoted(fmt::format(R"(printf "\0ready\0"; exec xargs -0 -n {} sh -c {} sh)",
                                  kFoldersInAFind, shell_quoted(one)));
}

/// From "f 644 12 1700000000.5 1700000000.5 1 1000 path", as SFTP would show it.
std::optional<Entry> found_entry(std::string_view facts, std::string target) {
  const auto next = [&facts] {
    const std::string_view word = facts.substr(0, facts.find(' '));
    facts.remove_prefix(std::min(word.size() + 1, facts.size()));
    return word.substr(0, word.find('.'));
  };
  const std::string_view type = next();
  const auto mode = parse_integer<std::uint16_t>(next(), 8);
  const auto size = parse_integer<std::uint64_t>(next());
  const auto mtime = parse_integer<std::int64_t>(next());
  const auto atime = parse_integer<std::int64_t>(next());
  const auto names = parse_integer<std::uint64_t>(next());
  const auto owner = parse_integer<std::uint32_t>(next());
  if (!mode || !size || !mtime || !atime || !names || !owner) return std::nullopt;
  const Time changed{static_cast<std::uint32_t>(*mtime)};
  return Entry{.name = std::string(facts),
               .kind = type == "f"   ? Kind::file
                       : type == "d" ? Kind::folder
                       : type == "l" ? Kind::link
                                     : Kind::special,
               .mode = static_cast<std::uint16_t>(*mode & 07777),
               .unsettled_ms = unsettled_ms_of(changed),
               .stamp = {*size, changed},
               .atime = static_cast<std::uint32_t>(*atime),
               .target = std::move(target),
               .names = capped_names(*names),
               .owner = *owner};
}

/// What one find printed; nothing if it failed. Fails if the output is not find's.
Result<std::vector<Listing>> read_one_find(Lines& output, std::span<const ListRequest> asked,
                                           Millis patience, ListSink& sink, const Cancel& cancel) {
  std::vector<Listing> listings;
  bool as_asked = true;
  for (std::size_t names = 1; names < kMostNamesInAFind; ++names) {
    const auto facts = output.next(patience, cancel);
    auto target = output.next(patience, cancel);
    if (!facts || !target || facts->size() < 2) break;
    if (facts->starts_with("exit "))
      return *facts == "exit 0" && as_asked ? std::move(listings) : std::vector<Listing>();
    auto entry = found_entry(std::string_view(*facts).substr(2), std::move(*target));
    if (!entry) break;
    if (facts->starts_with("0 ")) {
      // A folder out of order means that this find will fail, or that we misread its output.
      as_asked &= listings.size() < asked.size() && entry->name == asked[listings.size()].path &&
                  entry->kind == Kind::folder;
      listings.emplace_back();
      continue;
    }
    entry->name.erase(0, entry->name.rfind('/') + 1);
    if (listings.empty() || !is_plain_name(entry->name) || entry->name.size() > kLongestName) break;
    entry->name.shrink_to_fit();
    listings.back().push_back(std::move(*entry));
    if (names % 1000 == 0) sink.on_seen(1000);
  }
  return malformed_reply();
}

}  // namespace

std::vector<ListRequest> list_with_find(Session& session, std::vector<ListRequest> folders,
                                        ListSink& sink, const Cancel& cancel) {
  const auto output = std::make_shared<Lines>('\0');
  const auto channel = session.run_command(find_command(), output);
  // A start-up file's text comes before the first NUL.
  if (!output->next(kStartPatience, cancel) || output->next(kStartPatience, cancel) != "ready")
    return folders;
  std::string names;
  for (const ListRequest& folder : folders) names += folder.path + '\0';
  channel->send(std::move(names));
  channel->end_input();

  std::vector<ListRequest> left;
  bool in_step = true;
  for (std::size_t first = 0; first < folders.size(); first += kFoldersInAFind) {
    const std::size_t count = std::min(kFoldersInAFind, folders.size() - first);
    auto listings = in_step ? read_one_find(*output, std::span(folders).subspan(first, count),
                                            session.patience(), sink, cancel)
                            : malformed_reply();
    // xargs gives a find fewer folders where their paths are very long.
    in_step = listings && (listings->size() == count || listings->empty());
    for (std::size_t i = 0; i < count; ++i) {
      if (in_step && !listings->empty()) {
        sort_listing((*listings)[i]);
        sink.on_listed(folders[first + i].job, std::move((*listings)[i]));
      } else {
        left.push_back(std::move(folders[first + i]));
      }
    }
  }
  return left;
}

}  // namespace stage::sftp
