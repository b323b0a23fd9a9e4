#include "sync/restore/choose.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/formats/git.hpp"
#include "sync/formats/sqlite.hpp"
#include "sync/restore/newest.hpp"
#include "sync/store/globs.hpp"

namespace stage::backup {
namespace {

bool lies_in(const std::set<std::string, std::less<>>& folders, std::string_view path) {
  for (; !folders.empty() && !path.empty(); path = parent_of(path)) {
    if (folders.contains(path)) return true;
  }
  return false;
}

class Chooser {
public:
  Chooser(const Reading& reading, const Choice& choice, View view, const IgnoreRules& excluded)
      : reading_(reading),
        store_(reading.store),
        observer_(reading.ends.observer),
        choice_(choice),
        view_(view),
        excluded_(excluded),
        timeline_(store_.snapshots(), wall_clock().seconds),
        globs_(read_globs(store_.catalog, choice.globs.empty() && choice.newest
                                              ? std::vector<std::string>{"*"}
                                              : choice.globs)) {}

  Result<Chosen> choose() && {
    gone_since_ = choice_.gone_since;
    if (const auto* tag = gone_since_ ? std::get_if<Tag>(&*gone_since_) : nullptr) {
      STAGE_ASSIGN(gone_since_, find_tagged(store_.snapshots(), *tag));
    }
    take_excerpt();
    if (choice_.newest) STAGE_TRY(choose_newest());
    find_named_folders();
    for (const auto& [path, history] : excerpt_.paths) {
      if (const Version* version = wanted_of(history)) entangled_.emplace(path, version);
    }
    STAGE_ASSIGN(chosen_.parts,
                 choose_parts(store_, excerpt_, entangled_, observer_, reading_.ends.cancel));
    for (History& history : store_.catalog.histories()) take(std::move(history));
    for (const Glob& glob : globs_) {
      if (glob.is_literal && glob.typed.find_first_of("*?") != std::string::npos)
        observer_.on_note(printable(glob.typed) +
                          " is a name in the backup, so it is not taken as a pattern");
      if (!choice_.newest && !matched_.contains(&glob)) observer_.on_problem(unmatched_glob(glob));
    }
    chosen_.snapshot = view_.number;
    return std::move(chosen_);
  }

private:
  /// A name above the present path.
  struct Above {
    Item folder;
    bool is_added = false;
    bool is_taken = false;  ///< By a file or link that is restored.
  };

  void take_excerpt() {
    excerpt_.number = view_.number;
    std::set<std::string, std::less<>> databases;
    for (const Version& version : store_.catalog.versions()) {
      if (git::is_landmark(version.path)) chosen_.landmarks.insert(version.path);
      if (const auto database = sqlite::database_of(version.path)) databases.emplace(*database);
    }
    if (chosen_.landmarks.empty() && databases.empty()) return;
    const auto exists = [this](const std::string& path) {
      return chosen_.landmarks.contains(path);
    };
    for (const History& history : store_.catalog.histories()) {
      const std::string& path = history[0].path;
      if (!databases.contains(path) && !sqlite::database_of(path) &&
          !git::bears_on_parts(path, exists))
        continue;
      if (History then = view_.of(history); !then.empty())
        excerpt_.paths.emplace(path, std::move(then));
      excerpt_.under_their_names.emplace(path, expected_under_its_name(history));
    }
  }

  [[nodiscard]] bool vanished_lately(const Version& version) const {
    if (!version.gone_at) return false;
    if (const auto* number = std::get_if<SnapshotNumber>(&*gone_since_))
      return version.last >= number->value;
    return timeline_.latest_time_of_loss(version) >= std::get<std::int64_t>(*gone_since_);
  }

  /// By the flags alone.
  [[nodiscard]] const Version* candidate_of(const History& then) const {
    if (!gone_since_) {
      if (then.empty()) return nullptr;
      const Version& last = then.back();
      return last.is_live() || (!choice_.at && !last.is_dropped()) ? &last : nullptr;
    }
    const auto found = std::find_if(then.rbegin(), then.rend(), [this](const Version& version) {
      return vanished_lately(version) && !version.is_dropped();
    });
    return found == then.rend() ? nullptr : &*found;
  }

  Status choose_newest() {
    const auto for_each = [this](const auto& visit) {
      for (History& history : store_.catalog.histories()) {
        const History then = view_.of(std::move(history));
        const Version* version = candidate_of(then);
        if (version != nullptr && !is_passing_part(excerpt_, version->path)) visit(then, *version);
      }
    };
    STAGE_ASSIGN(newest_paths_, find_newest({store_, globs_, choice_.globs.empty(), for_each},
                                            observer_, reading_.ends.cancel));
    return {};
  }

  [[nodiscard]] bool is_named_itself(const Version& version) const {
    if (choice_.newest) return newest_paths_.contains(version.path);
    return std::ranges::any_of(globs_, [&](const Glob& glob) { return glob.names(version); });
  }

  void find_named_folders() {
    if (globs_.empty()) return;
    for (const History& history : store_.catalog.histories()) {
      const Version& last = history.back();
      if (last.kind == Kind::folder && last.is_retired() && is_named_itself(last))
        named_retired_folders_.insert(last.path);
    }
  }

  /// To name a living folder is not to ask for what was retired from it.
  [[nodiscard]] bool is_named(const Version& version) const {
    return is_named_itself(version) || lies_in(named_retired_folders_, version.path);
  }

  bool is_asked_for(const Version& version) {
    if (choice_.newest) return lies_in(newest_paths_, version.path);
    bool matches = globs_.empty();
    for (const Glob& glob : globs_) {
      if ((matches && matched_.contains(&glob)) || !glob.covers(version)) continue;
      matched_.insert(&glob);
      matches = true;
    }
    return matches;
  }

  const Version* wanted_of(const History& then) {
    const Version* version = candidate_of(then);
    if (version == nullptr || !is_asked_for(*version)) return nullptr;
    // The command that held a lock of git's has long ended, and the lock would only stop the next.
    const bool is_a_lock =
        !choice_.at && version->path.ends_with(".lock") && is_passing_part(excerpt_, version->path);
    if ((version->is_retired() || is_a_lock) && !choice_.all && !gone_since_ &&
        !is_named(*version)) {
      chosen_.left_as_retired += version->kind == Kind::folder ? 0 : 1;
      return nullptr;
    }
    const bool wants_that_very_one = choice_.at && !choice_.newest && is_named_itself(*version);
    return wants_that_very_one ? version : &stand_in_for(then, *version);
  }

  void take(History history) {
    const std::string path = history[0].path;
    const auto under_its_name = expected_under_its_name(history);
    const History then = view_.of(std::move(history));
    const bool is_entangled = excerpt_.paths.contains(path);
    const Version* version = !is_entangled               ? wanted_of(then)
                             : entangled_.contains(path) ? entangled_.at(path)
                                                         : nullptr;
    if (version != nullptr && !is_entangled &&
        (!reading_.concerns(path) ||
         (!excluded_.empty() && excluded_.covers(path, version->kind == Kind::folder))))
      version = nullptr;
    while (!above_.empty() && !is_within(path, above_.back().folder.path)) above_.pop_back();
    if (version != nullptr && !make_way_for(*version)) version = nullptr;
    if (version != nullptr) {
      const bool is_by_name = is_named_itself(*version);
      const bool may_be_retired = choice_.is_plain() && then.back().is_live() && !is_by_name &&
                                  !chosen_.parts.owners.contains(path);
      add({archived(store_, *version, under_its_name), is_entangled, may_be_retired,
           then.back().is_cut() && !version->is_cut(), is_by_name});
    }

    const auto as_folder = std::find_if(
        then.rbegin(), then.rend(), [](const Version& old) { return old.kind == Kind::folder; });
    if (as_folder != then.rend())
      above_.push_back(
          {*as_folder, version != nullptr, version != nullptr && version->kind != Kind::folder});
    else if (version != nullptr)
      above_.push_back({{path}, true, true});
  }

  /// Adds the folders above it. False if it cannot be restored.
  bool make_way_for(const Version& version) {
    if (version.is_dropped()) {
      if (!version.is_file()) return false;
      observer_.on_problem({Problem::What::failed,
                            version.path,
                            {ErrorKind::not_found, "this version of it is no longer kept",
                             "stage snapshots BACKUP PATH lists any that are"}});
      return false;
    }
    if (const auto rival = std::ranges::find_if(above_, &Above::is_taken); rival != above_.end()) {
      if (version.kind != Kind::folder) {
        observer_.on_problem(
            {Problem::What::skipped,
             version.path,
             {ErrorKind::failed, printable(rival->folder.path) + " is no longer a folder",
              "restore it elsewhere with --at or --gone-since"}});
      }
      return false;
    }
    // A folder of which the backup knows nothing may have been private.
    std::size_t depth = above_.size();
    for (std::string_view folder = version.path; !folder.empty();) {
      folder = parent_of(folder);
      if (depth > 0 && above_[depth - 1].folder.path == folder) {
        --depth;
      } else {
        above_.insert(above_.begin() + static_cast<std::ptrdiff_t>(depth),
                      Above{{std::string(folder), Kind::folder, 0700, {0, wall_clock()}}});
      }
    }
    for (Above& name : above_) {
      if (!std::exchange(name.is_added, true)) add({{name.folder}});
    }
    return true;
  }

  void add(const ChosenItem& next) {
    const Item& item = next.archived.item;
    if (item.kind == Kind::folder) chosen_.folders.insert(Digest::of(item.path));
    chosen_.items.add(next);
  }

  const Reading& reading_;
  const Store& store_;
  Observer& observer_;
  const Choice& choice_;
  const View view_;
  const IgnoreRules& excluded_;
  const Timeline timeline_;
  const std::vector<Glob> globs_;
  std::optional<When> gone_since_;
  std::set<const Glob*> matched_;
  std::set<std::string, std::less<>> newest_paths_;
  std::set<std::string, std::less<>> named_retired_folders_;
  Excerpt excerpt_;
  Versions entangled_;
  std::vector<Above> above_;
  Chosen chosen_;
};

}  // namespace

Result<Chosen> choose_for_restore(const Reading& reading, const Choice& choice,
                                  const IgnoreRules& excluded, Observer& observer) {
  STAGE_ASSIGN(const View view,
               find_view(reading.store, choice.at, !choice.globs.empty(), observer));
  return Chooser(reading, choice, view, excluded).choose();
}

}  // namespace stage::backup
