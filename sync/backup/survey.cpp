#include "sync/backup/survey.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/fates/moves.hpp"
#include "sync/formats/sqlite.hpp"
#include "sync/plan/modes.hpp"
#include "sync/scan/tree_reader.hpp"
#include "sync/store/plain_files.hpp"
#include "sync/store/store_writer.hpp"

namespace stage::backup {
namespace {

class Surveyor {
public:
  Surveyor(const Tree& source, const std::string& from, const Tree& plain, const PlanRules& rules,
           const Endpoints& ends)
      : from_(from),
        rules_(rules),
        store_(rules.store),
        ends_(ends),
        source_(source),
        copies_(plain) {}

  Result<Survey> survey() && {
    std::vector<PathFacts> batch;
    for (next_batch(batch); !batch.empty(); next_batch(batch)) {
      if (ends_.cancel.requested()) return cancelled_error();
      leave_out_acl_masks(batch);
      for (PathFacts& facts : batch) STAGE_TRY(take(facts));
    }
    // A folder that also holds other people's files is not ours to close.
    if (root_narrowing_ && !root_holds_strangers_) survey_.folders_to_narrow.add(*root_narrowing_);
    return std::move(survey_);
  }

private:
  /// A folder that holds the present path, or a file that has taken such a folder's name.
  struct Above {
    std::string path;
    std::string last_in_the_source;  ///< It, or else the nearest above it.
    bool is_a_file = false;
    std::uint16_t reach = 07777;  ///< The rights that can be used below it.
    bool hides_names = false;
    std::int64_t time = 0;
  };

  void next_batch(std::vector<PathFacts>& batch) {
    batch.clear();
    while (batch.size() < kPathsAtOnce) {
      auto path = first_path({source_.next_path(), copies_.next_path(), next_path(histories_)});
      if (!path) return;
      PathFacts& facts = batch.emplace_back(PathFacts{std::move(*path)});
      if (auto found = source_.find(facts.path)) {
        facts.is_an_unread_folder = !found->examined && found->entry.kind == Kind::folder;
        if (found->examined) facts.source = std::move(found->entry);
      }
      facts.is_hidden = is_encrypted_ || is_hidden(facts.path);
      facts.copy = copies_.entry_at(facts.path);
      facts.history = take_history(histories_, facts.path);
      const Version* live = live_version(facts.history);
      facts.is_absent =
          live != nullptr && source_.confirms_absent(facts.path, live->kind == Kind::folder) &&
          !(rules_.options.passes_over && rules_.options.passes_over(facts.path, nullptr));
    }
  }

  /// A backup keeps no ACL, so it must not keep the mask of one as the group's rights.
  void leave_out_acl_masks(std::vector<PathFacts>& batch) const {
    std::vector<Entry*> files;
    std::vector<std::string> paths;
    for (PathFacts& facts : batch) {
      if (!facts.source || facts.source_is(Kind::link) || !favours_the_group(facts.source->mode))
        continue;
      const bool is_as_before =
          !facts.history.empty() && facts.history.back().mode == facts.source->mode;
      if (is_as_before && !rules_.source.local) continue;
      files.push_back(&*facts.source);
      paths.push_back(join_path(from_, facts.path));
    }
    if (files.empty()) return;
    const std::vector<std::uint16_t> masks = ends_.source.acl_masks(paths, ends_.cancel);
    for (std::size_t i = 0; i < files.size(); ++i)
      files[i]->mode &= static_cast<std::uint16_t>(~masks[i]);
  }

  Status take(PathFacts& facts) {
    place_among_folders(facts);
    if (facts.copy && !rules_.options.checksum)
      facts.copy_digest = known_content(store_, facts.history, *facts.copy);
    if (facts.copy && !facts.source && facts.history.empty()) STAGE_TRY(consider_stranger(facts));
    if (modes_protect_) find_what_is_too_open(facts);
    count_saved(facts);
    find_repositories(facts);
    find_databases(facts);
    if (facts.source_is(Kind::folder) || facts.source_is(Kind::special) ||
        !plan_path(facts, rules_).is_idle()) {
      survey_.open_paths.add(facts);
    } else if (facts.source) {
      ++survey_.unchanged;
    }
    return {};
  }

  void count_saved(const PathFacts& facts) {
    if (facts.history.empty()) return;
    const Version& last = facts.history.back();
    if (facts.vanishes() || (last.gone_at && last.last >= rules_.last_finished)) {
      survey_.has_departures = true;
      survey_.vanishing.insert(looks_of(last.stamp));
    }
    if (last.kind == Kind::folder) return;
    survey_.saved_files += last.is_live() ? 1 : 0;
    survey_.compared_files += last.is_live() && (facts.source || facts.is_absent) ? 1 : 0;
    survey_.standing_loss += last.fate == Fate::lost_with_most && !facts.source ? 1 : 0;
  }

  void find_repositories(const PathFacts& facts) {
    const std::string_view name = name_of(facts.path);
    if (facts.source && name == "HEAD") with_a_head_.emplace(parent_of(facts.path));
    if ((facts.source_is(Kind::folder) || facts.is_an_unread_folder) && name == "objects" &&
        with_a_head_.contains(parent_of(facts.path)))
      survey_.repositories.emplace(parent_of(facts.path));

    if (!facts.is_an_unread_folder) return;
    if (const auto repository = git::repository_of(facts.path, survey_.repositories))
      survey_.unreadable_repositories.emplace(*repository);
  }

  void find_databases(const PathFacts& facts) {
    while (!name_starts_.empty() && !facts.path.starts_with(name_starts_.back().first))
      name_starts_.pop_back();
    const auto database = sqlite::database_of(facts.path);
    if (database && (facts.source_is(Kind::file) || facts.vanishes())) {
      for (const auto& file : name_starts_) {
        if (file.first == *database) survey_.databases.insert(file);
      }
    }
    if (facts.source_is(Kind::file)) name_starts_.emplace_back(facts.path, *facts.source);
  }

  void place_among_folders(PathFacts& facts) {
    while (above_.size() > 1 && !is_within(facts.path, above_.back().path)) above_.pop_back();
    const Above& parent = above_.back();
    facts.is_below_a_file = parent.is_a_file;
    facts.folder_time = parent.time;
    facts.name_is_private = parent.hides_names;
    if (!facts.source && facts.history.empty()) return;
    const std::uint16_t mode = facts.source ? facts.source->mode : facts.history.back().mode;
    facts.usable_mode = mode & parent.reach;
    survey_.has_private_names |= facts.name_is_private;
    const bool is_folder = facts.last_kind() == Kind::folder;
    if (!is_folder &&
        !(facts.source && facts.copy_is(Kind::folder) && !facts.source_is(Kind::special)))
      return;
    Above next = parent;
    next.path = facts.path;
    next.is_a_file |= !is_folder;
    next.reach = seen_through(mode, parent.reach);
    next.hides_names |= is_folder && (facts.usable_mode & 0044) == 0;
    if (facts.source) next.last_in_the_source = facts.path;
    if (facts.source_is(Kind::folder)) next.time = facts.source->stamp.mtime.seconds;
    above_.push_back(std::move(next));
  }

  Status consider_stranger(const PathFacts& facts) {
    root_holds_strangers_ |= parent_of(facts.path).empty();
    const std::string_view folder = parent_of(parent_of(facts.path));
    if (facts.path != join_path(folder, kManifests) ||
        !is_within(above_.back().last_in_the_source, folder))
      return {};
    return Error{
        ErrorKind::guard,
        printable(store_.at(folder)) + " is another backup, which this one would write into",
        "give each backup a folder of its own"};
  }

  void find_what_is_too_open(const PathFacts& facts) {
    if (facts.copy_is(Kind::folder) && facts.last_kind() == Kind::folder) {
      const auto mode = narrowed(facts.copy->mode, mode_of_copy(facts, rules_));
      if (mode && facts.path.empty()) root_narrowing_ = {facts.path, *facts.copy, *mode};
      if (mode && !facts.path.empty())
        survey_.folders_to_narrow.add({facts.path, *facts.copy, *mode});
    }
    if (facts.last_kind() != Kind::file) return;
    if (facts.copy && holder_of(facts.history, *facts.copy) != nullptr)
      narrow_file(facts.path, *facts.copy, mode_of_copy(facts, rules_));
    // Elsewhere, nobody else can enter the backup's own folder.
    if (!rules_.in_a_project) return;
    for (const Version& version : facts.history) {
      if (const auto loose = store_.inventory.versions.find(version.digest);
          loose && version.is_file())
        narrow_file(version_path(version.digest), loose->entry(), mode_of_copy(facts, rules_));
      if (version.stored.in == Stored::In::pack)
        narrow_pack(version.stored.pack, mode_of_pack(facts, rules_));
    }
  }

  void narrow_file(const std::string& path, const Entry& seen, std::uint16_t widest) {
    if (const auto mode = narrowed(seen.mode, widest))
      survey_.files_to_narrow.add({path, seen, *mode});
  }

  void narrow_pack(PackId id, std::uint16_t widest) {
    const auto pack = store_.inventory.packs.find(id);
    if (pack == store_.inventory.packs.end() || !narrowed_packs_.emplace(id, widest).second) return;
    for (const auto& [path, file] : pack->second.files()) narrow_file(path, file, widest);
  }

  const std::string& from_;
  const PlanRules& rules_;
  const Store& store_;
  const Endpoints& ends_;
  const bool modes_protect_ = store_.place.capabilities().modes_protect;
  const bool is_encrypted_ = store_.place.is_encrypted();
  TreeReader source_;
  TreeReader copies_;
  Cursor<History> histories_ = store_.catalog.histories();
  std::vector<Above> above_{{}};
  /// The source's files whose paths the present one starts with.
  std::vector<std::pair<std::string, Entry>> name_starts_;
  std::set<std::string, std::less<>> with_a_head_;
  Survey survey_;
  std::optional<Narrowing> root_narrowing_;
  bool root_holds_strangers_ = false;
  std::set<std::pair<PackId, std::uint16_t>> narrowed_packs_;
};

}  // namespace

Result<Survey> take_survey(const Tree& source, const std::string& from, const Tree& plain,
                           const PlanRules& rules, const Endpoints& ends) {
  return Surveyor(source, from, plain, rules, ends).survey();
}

}  // namespace stage::backup
