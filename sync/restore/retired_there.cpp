#include "sync/restore/retired_there.hpp"

#include "base/paths.hpp"
#include "sync/copy/probes.hpp"
#include "sync/fates/judge.hpp"
#include "sync/fates/moves.hpp"
#include "sync/fates/series.hpp"
#include "sync/scan/tree_reader.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

class DestinationJudge {
public:
  DestinationJudge(const Reading& reading, const Resolved& to, const FateRules& rules)
      : store_(reading.store), ends_(reading.ends), to_(to), rules_(rules) {}

  Result<Spool<Departure>> judge() {
    const Filter filter{.is_of_a_source = false};
    const ScanHooks hooks{.passes_over = [this](const std::string& path, const Entry&) {
      return join_path(to_.path, path) == store_.root.path;
    }};
    Observer silent;
    const auto tree = scan_tree(ends_.destination, to_, filter, silent, ends_.cancel, hooks);
    if (!tree)
      return ends_the_run(tree) ? Result<Spool<Departure>>(tree.error()) : Spool<Departure>();

    Spool<Shift> shifts;
    for (Cursor<Draft> next = drafts_for(*tree).read(); next.front() != nullptr;) {
      std::vector<Draft> batch = next.take(kPathsAtOnce);
      STAGE_TRY(read_what_matters(batch));
      for (const Draft& draft : batch) shifts.add(draft.shift);
    }
    return judge_departures([&shifts] { return shifts.read(); }, rules_,
                            {store_, ends_.destination, to_.path, ends_.cancel});
  }

private:
  /// A name that the backup lacks may have been there all along, and excluded. This says whether it
  /// has appeared since.
  struct Novelty {
    bool is_shown = false;
    /// It lies in a folder that has not changed since, and so is new only if that was renamed.
    std::optional<std::int64_t> if_a_folder_of_this_time_went;
    auto fields() { return std::tie(is_shown, if_a_folder_of_this_time_went); }
  };
  struct Draft {
    Shift shift;
    Novelty novelty;
    bool is_of_a_checkpoint = false;
    auto fields() { return std::tie(shift, novelty, is_of_a_checkpoint); }
  };
  struct Above {
    std::string path;
    std::int64_t time = 0;
    std::optional<Novelty> novelty;  ///< Empty if the backup has it.
    bool is_of_a_checkpoint = false;
  };

  Spool<Draft> drafts_for(const Tree& tree) {
    Spool<Draft> drafts;
    TreeReader found(tree);
    Cursor<History> histories = store_.catalog.histories();
    while (const auto path = first_path({found.next_path(), next_path(histories)})) {
      const std::optional<Entry> entry = found.entry_at(*path);
      const History history = take_history(histories, *path);
      const Version* live = live_version(history);
      Draft draft;
      if (live != nullptr) draft.shift.before = *live;
      if (live != nullptr && (entry ? entry->kind != live->kind
                                    : found.confirms_absent(*path, live->kind == Kind::folder)))
        note_gone(*draft.shift.before);
      if (entry && entry->kind != Kind::special) describe(*path, *entry, history, draft);
      if (draft.shift.now || draft.shift.went()) drafts.add(draft);
    }
    return drafts;
  }

  void note_gone(Version& version) {
    version.gone_at = now_;
    gone_looks_.insert(looks_of(version.stamp));
    has_a_checkpoint_gone_ =
        has_a_checkpoint_gone_ || (rules_.was_young(version) && is_a_checkpoint(version, rules_));
  }

  void describe(const std::string& path, const Entry& entry, const History& history, Draft& draft) {
    while (above_.size() > 1 && !is_within(path, above_.back().path)) above_.pop_back();
    const Above& parent = above_.back();
    Shift& shift = draft.shift;
    shift.now = {Item::from(path, entry)};
    const auto looks_like_it = [&](const Version& old) {
      return old.kind == entry.kind && old.stamp.size == shift.now->stamp.size;
    };
    if (shift.is_new()) {
      // A restore may have brought it, and given it any time.
      shift.returns =
          !history.empty() && entry.kind != Kind::folder && looks_like_it(history.back());
      draft.novelty = parent.novelty.value_or(novelty_of(entry, parent));
    } else if (looks_like_it(*shift.before) &&
               same_time(shift.before->stamp.mtime, entry.stamp.mtime)) {
      shift.now = shift.before;
    }
    draft.is_of_a_checkpoint = parent.is_of_a_checkpoint ||
                               ((entry.kind == Kind::folder || shift.now->digest == Digest()) &&
                                is_a_checkpoint(*shift.now, rules_));
    if (entry.kind == Kind::folder)
      above_.push_back({path, entry.stamp.mtime.seconds,
                        shift.is_new() ? std::optional(draft.novelty) : std::nullopt,
                        draft.is_of_a_checkpoint});
  }

  [[nodiscard]] Novelty novelty_of(const Entry& entry, const Above& parent) const {
    if (entry.ctime != 0) return {entry.ctime >= since_};
    const std::int64_t time = entry.stamp.mtime.seconds;
    const bool is_an_old_folder = entry.kind == Kind::folder && time < since_;
    return {parent.time >= since_, is_an_old_folder ? std::optional(time) : std::nullopt};
  }

  Status read_what_matters(std::vector<Draft>& batch) {
    Hashing hashing;
    std::deque<std::pair<Version*, std::optional<Digest>>> hashed;
    std::vector<Version*> probed;
    std::vector<Probe> probes;
    for (auto& [shift, novelty, is_of_a_checkpoint] : batch) {
      const auto& folder_time = novelty.if_a_folder_of_this_time_went;
      if (shift.is_new())
        shift.returns |= !novelty.is_shown ||
                         (folder_time && !gone_looks_.contains(looks_of({0, {*folder_time}})));
      if (shift.returns) shift.now->target.clear();
      if (!shift.now || !shift.now->is_file() || shift.returns || shift.now->digest != Digest())
        continue;
      Version& file = *shift.now;
      const std::string path = join_path(to_.path, file.path);
      if (shift.is_new() && gone_looks_.contains(looks_of(file.stamp)))
        hashing.add({path, {.stamp = file.stamp}}, hashed.emplace_back(&file, std::nullopt).second);
      if (is_of_a_checkpoint && has_a_checkpoint_gone_) {
        probed.push_back(&file);
        probes.push_back({path, file.stamp.size});
      }
    }
    STAGE_TRY(hashing.run(ends_.destination, ends_));
    for (const auto& [file, digest] : hashed) file->digest = digest.value_or(Digest());
    STAGE_ASSIGN(const auto found, probe_wholeness(ends_.destination, probes, ends_.cancel));
    for (std::size_t i = 0; i < probed.size(); ++i) probed[i]->wholeness = found[i];
    return {};
  }

  const Store& store_;
  const Endpoints& ends_;
  const Resolved& to_;
  const FateRules& rules_;
  const std::int64_t now_ = wall_clock().seconds;
  const std::int64_t since_ = store_.snapshots().at(store_.newest_snapshot()).time;
  std::vector<Above> above_{{}};
  HashSet gone_looks_;
  bool has_a_checkpoint_gone_ = false;
};

}  // namespace

Result<Spool<Departure>> judge_destination(const Reading& reading, const Resolved& to,
                                           const FateRules& rules) {
  return DestinationJudge(reading, to, rules).judge();
}

}  // namespace stage::backup
