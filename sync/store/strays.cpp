#include "sync/store/strays.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sync/scan/tree_reader.hpp"
#include "sync/store/locate.hpp"
#include "sync/store/members.hpp"
#include "sync/store/plain_files.hpp"
#include "sync/store/update.hpp"

namespace stage::backup {
namespace {

/// The snapshots whose runs may have sent more than the catalog knows.
std::set<std::uint32_t> unfinished_runs(const Store& store) {
  const Inventory& inventory = store.inventory;
  std::set<std::uint32_t> numbers;
  if (inventory.copying_after) return numbers;
  const Snapshots snapshots = store.snapshots();
  const std::uint32_t newest = store.newest_snapshot();
  const std::uint32_t first_open =
      newest == 0 || snapshots.at(newest).is_complete() ? newest + 1 : newest;
  for (const auto& [number, path] : inventory.unfinished) {
    if (number >= first_open) numbers.insert(number);
  }
  // Version 1's mark has no number, and its packs could be ahead without one.
  const std::uint32_t packed =
      inventory.packs.empty() ? 0 : inventory.packs.rbegin()->first.snapshot;
  if (inventory.unfinished.contains(0) || (store.is_version_1 && packed > newest))
    numbers.insert({std::max(first_open, packed), std::max(newest + 1, packed)});
  return numbers;
}

class StrayGatherer {
public:
  StrayGatherer(Store& store, Purpose purpose, const Endpoints& ends)
      : store_(store), purpose_(purpose), ends_(ends), runs_(unfinished_runs(store)) {}

  Status take_up(const Tree* plain) {
    STAGE_TRY(gather_packed());
    std::optional<Tree> scanned;
    if (plain == nullptr && (!runs_.empty() || store_.is_version_1)) {
      STAGE_ASSIGN(scanned, store_.scan_plain(ends_.observer, ends_.cancel));
      plain = &*scanned;
    }
    for (const std::uint32_t number : runs_) {
      if (!store_.inventory.unfinished.contains(number)) continue;
      STAGE_ASSIGN(const Spool<Item> intents, read_intents(number));
      STAGE_TRY(gather_plain(intents, number, *plain));
    }
    if (store_.inventory.unfinished.contains(0) || (store_.is_version_1 && !store_.losses.empty()))
      STAGE_TRY(gather_plain(guessed_intents(*plain), next_number(), *plain));
    add_to_catalog();
    return {};
  }

private:
  [[nodiscard]] std::uint32_t next_number() const {
    return std::max(store_.newest_snapshot() + 1, runs_.empty() ? 0 : *runs_.rbegin());
  }

  /// After a loss, any pack may hold what the catalog lacks. In version 1 it lacks only the newest.
  Status gather_packed() {
    const std::uint32_t newest = store_.newest_snapshot();
    const auto is_wanted = [&](PackId id) {
      if (store_.is_version_1) return id.snapshot > newest || runs_.contains(id.snapshot);
      return !store_.losses.empty() || runs_.contains(id.snapshot);
    };
    const auto take = [this](PackId id, const Pack& pack) {
      for (const Member& member : pack.members) {
        if (pack.reaches(member) && (!pack.is_tied || !runs_.contains(id.snapshot)))
          add({member, id.snapshot, Version::kStillLive, Stored::packed(id, member.offset)});
      }
      return Status{};
    };
    return for_each_pack(store_, is_wanted, take, ends_.cancel);
  }

  /// A mark that is damaged, or has just gone, vouches for nothing.
  Result<Spool<Item>> read_intents(std::uint32_t number) const {
    Spool<Item> intents;
    std::vector<TableFile> mark{
        {store_.at(store_.table(unfinished_path(number))), {}, [&](const Row& row) {
           const auto item = parse_item(row);
           if (item) intents.add(*item);
           return item.has_value();
         }}};
    STAGE_TRY(read_tables(store_.place, kIntentsFormat, mark, ends_.cancel));
    const Status& read = mark[0].outcome;
    if (read.is(ErrorKind::damaged) || read.is(ErrorKind::not_found)) return Spool<Item>();
    if (!read) return read.error().within("cannot read " + printable(mark[0].path));
    return intents;
  }

  /// Version 1 did not write its intents down. But it kept the old version before it replaced one,
  /// which shows a file to be its work. A new name may be a stranger's, and is only read.
  [[nodiscard]] Spool<Item> guessed_intents(const Tree& plain) const {
    Spool<Item> intents;
    Cursor<History> histories = store_.catalog.histories();
    for (const auto& [path, entry, examined] : plain.found.read()) {
      const History history = take_history(histories, path);
      if (entry.kind != Kind::file || holder_of(history, entry) != nullptr) continue;
      Item item = Item::from(path, entry);
      item.stamp.token = 0;
      if (history.empty() ? purpose_ == Purpose::reading
                          : is_stored(store_, history.back(), std::nullopt))
        intents.add(item);
    }
    return intents;
  }

  Status gather_plain(const Spool<Item>& intents, std::uint32_t number, const Tree& plain) {
    const Capabilities there = store_.place.capabilities();
    TreeReader copies(plain);
    for (Cursor<Item> items = intents.read(); items.front() != nullptr;) {
      std::deque<std::pair<Version, std::optional<Digest>>> landed;
      Hashing hashing;
      for (const Item& item : items.take(kPathsAtOnce)) {
        const auto copy = copies.entry_at(item.path);
        if (!item.is_file()) {
          add({item, number});
        } else if (copy && copy->kind == Kind::file && copy->stamp.size == item.stamp.size &&
                   same_time(copy->stamp.mtime, there.stored(item.stamp.mtime))) {
          landed.emplace_back(
              Version{item, number, Version::kStillLive, Stored::under_its_name(*copy)},
              std::nullopt);
          hashing.add({store_.at(item.path), *copy}, landed.back().second,
                      &landed.back().first.wholeness);
        }
      }
      STAGE_TRY(hashing.run(store_.place, ends_));
      for (auto& [version, digest] : landed) {
        if (!digest) continue;
        version.digest = *digest;
        add(version);
      }
    }
    return {};
  }

  void add(const Version& stray) { strays_.add(stray.key(), stray); }

  [[nodiscard]] Update update_for(const History& history, const Version& stray) const {
    // The file that was to be replaced can look like its successor.
    if (stray.is_file() && !history.empty() && history.back().digest == stray.digest &&
        history.back().stored == stray.stored)
      return {};
    if (history.empty() || history.back().first < stray.first)
      return record(history, stray, stray.stored, {stray.first, wall_clock().seconds});
    // The catalog goes further, so this is known, or belongs to a part of it that was lost.
    Update update;
    bool is_known = false;
    for (Version version : history) {
      is_known |= version.first == stray.first || version.digest == stray.digest;
      if (version.digest != stray.digest || version.stored.in != Stored::In::pack ||
          store_.inventory.packs.contains(version.stored.pack))
        continue;
      version.stored = stray.stored;
      update.rows.push_back(std::move(version));
    }
    if (!is_known) update.rows.push_back(stray);
    return update;
  }

  void add_to_catalog() {
    Spool<Version> rows;
    Annals annals{.snapshots = damaged_snapshots()};
    const Snapshots known = store_.snapshots();
    Cursor<History> histories = store_.catalog.histories();
    for (Cursor<Version> strays = strays_.finish().read(); strays.front() != nullptr;) {
      const std::string path = strays.front()->path;
      History history = take_history(histories, path);
      bool is_changed = false;
      for (; strays.front() != nullptr && strays.front()->path == path; strays.pop()) {
        const Version& stray = *strays.front();
        const Update update = update_for(history, stray);
        if (update.rows.empty()) continue;
        history = with_rows(std::move(history), update.rows);
        is_changed = true;
        if (stray.first >= store_.newest_snapshot()) count(stray, update, known, annals.snapshots);
      }
      for (std::size_t i = 0; is_changed && i < history.size(); ++i) rows.add(history[i]);
    }
    if (!rows.empty() || !annals.snapshots.empty()) store_.catalog.add(rows, std::move(annals));
  }

  void count(const Version& stray, const Update& update, const Snapshots& known,
             Snapshots& amended) const {
    const auto [place, is_new] = amended.try_emplace(stray.first);
    Snapshot& snapshot = place->second;
    if (is_new && known.contains(stray.first)) {
      snapshot = known.at(stray.first);
    } else if (is_new) {
      snapshot = {stray.first, wall_clock().seconds,
                  store_.losses.empty() ? Snapshot::State::partial : Snapshot::State::damaged};
    }
    if (stray.kind != Kind::folder)
      ++(update.what == Update::What::added ? snapshot.added : snapshot.changed);
  }

  /// Those that build on a lost manifest, and one that stands for any that it held itself.
  [[nodiscard]] Snapshots damaged_snapshots() const {
    Snapshots damaged;
    if (store_.losses.empty()) return damaged;
    for (const Manifest& layer : store_.catalog.layers) {
      if (layer.serial < store_.losses.begin()->first) continue;
      for (const auto& [number, snapshot] : layer.annals.snapshots) damaged[number] = snapshot;
    }
    const auto& layers = store_.catalog.layers;
    if (layers.empty() || layers.back().serial < store_.losses.rbegin()->first)
      damaged[next_number()].number = next_number();
    for (auto& [number, snapshot] : damaged) snapshot.state = Snapshot::State::damaged;
    return damaged;
  }

  Store& store_;
  const Purpose purpose_;
  const Endpoints& ends_;
  const std::set<std::uint32_t> runs_;
  Sorter<Version> strays_;
};

}  // namespace

bool may_hold_strays(const Store& store) {
  return !store.losses.empty() || !unfinished_runs(store).empty();
}

Status take_up_strays(Store& store, Purpose purpose, const Tree* plain, const Endpoints& ends) {
  return may_hold_strays(store) ? StrayGatherer(store, purpose, ends).take_up(plain) : Status{};
}

}  // namespace stage::backup
