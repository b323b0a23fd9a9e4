#include "transports/sftp/find.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/sftp/command.hpp"

namespace stage::sftp {
namespace {

/// Only a find's exit code shows that its listings are whole, so each takes this many folders. At
/// their longest, their paths just fit in the buffer of xargs.
constexpr std::size_t kFoldersInAFind = 30;
constexpr std::size_t kLongestPath = 4096;
/// xargs starts a find only once it has that many, so this makes up the number.
constexpr std::string_view kFiller = "/dev/null";
constexpr std::size_t kFindsUnderWay = 24;
/// They are all held until the find ends. Folders with more are left to SFTP.
constexpr std::size_t kMostNamesKept = 500'000;
constexpr std::size_t kMostNamesInAFind = 20'000'000;
constexpr std::size_t kSeenBatch = 1000;
constexpr Millis kQuickStart{300};

// Names travel on stdin. Each entry is two fields, ended by NUL: its facts and a link's text. One
// that find cannot look at has "?" for its facts.
std::string find_command() {
  const std::string one =
      R"(find -H "$@" -maxdepth 1 -printf "%d %y %m %s %T@ %A@ %n %U %i:%C@ %p\0%l\0")"
      R"( -o -printf "%d ? %p\0\0" 2>/dev/null </dev/null; printf "exit $?\0\0")";
  return "sh -c " +
         shell_quoted(fmt::format(
             R"(printf "\0"; find / -maxdepth 0 -printf "ready\0" && exec xargs -0 -n {} sh -c {} sh)",
             kFoldersInAFind, shell_quoted(one)));
}

std::string input_for(const std::vector<ListRequest>& folders) {
  std::string names;
  for (std::size_t i = 0; i < kFoldersInAFind; ++i)
    (names += i < folders.size() ? folders[i].path : kFiller) += '\0';
  return names;
}

/// From "f 644 12 1700000000.5 1700000000.5 1 1000 77:1700000000.5 path". Its name is that path.
std::optional<Entry> found_entry(std::string_view facts, std::string target) {
  const auto next = [&facts] {
    const std::string_view word = facts.substr(0, facts.find(' '));
    facts.remove_prefix(std::min(word.size() + 1, facts.size()));
    return word;
  };
  const auto seconds_of = [](std::string_view time) {
    return parse_integer<std::int64_t>(time.substr(0, time.find('.')));
  };
  const std::string_view type = next();
  if (type == "?") return unseen_entry(std::string(facts), "");
  const auto mode = parse_integer<std::uint16_t>(next(), 8);
  const auto size = parse_integer<std::uint64_t>(next());
  const auto mtime = seconds_of(next());
  const auto atime = seconds_of(next());
  const auto names = parse_integer<std::uint64_t>(next());
  const auto owner = parse_integer<std::uint32_t>(next());
  const std::uint64_t token = Stamp::optional_token(Digest::of(next()).low);
  if (!mode || !size || !mtime || !atime || !names || !owner) return std::nullopt;
  const Time changed{static_cast<std::uint32_t>(*mtime)};
  return Entry{.name = std::string(facts),
               .kind = type == "f"   ? Kind::file
                       : type == "d" ? Kind::folder
                       : type == "l" ? Kind::link
                                     : Kind::special,
               .mode = static_cast<std::uint16_t>(*mode & 07777),
               .unsettled_ms = unsettled_ms_of(changed),
               .stamp = {*size, changed, type == "f" ? token : 0},
               .atime = static_cast<std::uint32_t>(*atime),
               .target = std::move(target),
               .names = capped_names(*names),
               .owner = *owner};
}

}  // namespace

Finder::Finder(Session& session, ListSink& sink, std::function<void()> wake, const Cancel& cancel)
    : session_(session), sink_(sink), wake_(std::move(wake)), stop_(&cancel) {}

Finder::~Finder() {
  stop_.request();
  asked_.close();
}

void Finder::ask(ListRequest folder) {
  if (folder.path.size() > kLongestPath) return (void)unfinished_.push({std::move(folder)});
  ++unanswered_;
  asked_.push(std::move(folder));
}

void Finder::work() {
  std::deque<Batch> under_way{next_batch(/*wait=*/true)};
  if (!under_way[0].empty()) converse(under_way);
  for (Batch& batch : under_way) answer(std::move(batch), {});
  for (Batch batch; !(batch = next_batch(/*wait=*/true)).empty();) answer(std::move(batch), {});
}

void Finder::converse(std::deque<Batch>& under_way) {
  Command find(session_, find_command(), input_for(under_way[0]), Command::Input::stays_open);
  if (!has_started(find)) {
    if (!stop_.requested()) session_.may_have_find = false;
    return;
  }
  while (!under_way.empty()) {
    auto found = read_one_find(find);
    if (!found) return;
    answer(std::move(under_way.front()), std::move(*found));
    under_way.pop_front();
    while (under_way.size() < kFindsUnderWay) {
      Batch batch = next_batch(/*wait=*/under_way.empty());
      if (batch.empty()) break;
      find.send(input_for(under_way.emplace_back(std::move(batch))));
    }
  }
}

bool Finder::has_started(Command& find) {
  // A start-up file's text comes before the first NUL.
  const auto passes_noise = [&](Millis patience) { return find.next_line(patience, stop_, '\0'); };
  if (!passes_noise(kQuickStart + 3 * session_.round_trip())) {
    if (find.has_ended()) return false;
    // The shell may be slow. Or the host runs an SFTP server whatever is asked, which waits for
    // more of our input, and ends if it gets none.
    Command nothing(session_, "true", "");
    while (nothing.next_line(session_.timeout(), stop_)) {
    }
    if (!passes_noise(kQuickStart)) return false;
  }
  return find.next_line(session_.timeout(), stop_, '\0') == "ready";
}

Finder::Batch Finder::next_batch(bool wait) {
  Batch batch;
  while (batch.size() < kFoldersInAFind) {
    auto folder = wait && batch.empty() ? asked_.pop(stop_) : asked_.try_pop();
    if (!folder) break;
    batch.push_back(std::move(*folder));
  }
  return batch;
}

std::optional<Finder::Found> Finder::read_one_find(Command& find) {
  Found found;
  Listing* listing = nullptr;
  for (std::size_t folders = 0, names = 0; names < kMostNamesInAFind;) {
    const auto facts = find.next_line(session_.patience(), stop_, '\0');
    auto target = find.next_line(session_.patience(), stop_, '\0');
    if (!facts || !target || facts->size() < 2) break;
    if (facts->starts_with("exit ")) {
      sink_.on_seen(names % kSeenBatch);
      found.is_whole = *facts == "exit 0" && names <= kMostNamesKept;
      return found;
    }
    auto entry = found_entry(std::string_view(*facts).substr(2), std::move(*target));
    if (!entry) break;
    if (facts->starts_with("0 ")) {
      if (++folders > kFoldersInAFind) break;
      listing = entry->kind == Kind::folder ? &found.listings[entry->name] : nullptr;
      continue;
    }
    entry->name.erase(0, entry->name.rfind('/') + 1);
    if (listing == nullptr || !is_plain_name(entry->name) || entry->name.size() > kLongestName)
      break;
    entry->name.shrink_to_fit();
    if (++names <= kMostNamesKept) listing->push_back(std::move(*entry));
    if (names % kSeenBatch == 0) sink_.on_seen(kSeenBatch);
  }
  return std::nullopt;
}

void Finder::answer(Batch batch, Found found) {
  for (ListRequest& folder : batch) {
    auto listed = found.listings.extract(folder.path);
    Listing seen = listed ? std::move(listed.mapped()) : Listing();
    const auto needs_sftp = [&folder](const Entry& entry) {
      return entry.unseen || (folder.follow_links && entry.kind == Kind::link);
    };
    if (listed && found.is_whole && std::ranges::none_of(seen, needs_sftp)) {
      // Only a source's stamps are recorded so finely. Our own writes would move a copy's.
      for (Entry& entry : seen) entry.stamp.token = folder.is_a_source ? entry.stamp.token : 0;
      sort_listing(seen);
      sink_.on_listed(folder.job, std::move(seen));
    } else {
      unfinished_.push({folder, folder.is_a_source ? std::move(seen) : Listing()});
    }
    --unanswered_;
  }
  wake_();
}

}  // namespace stage::sftp
