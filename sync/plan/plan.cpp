#include "sync/plan/plan.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "sync/formats/sqlite.hpp"
#include "sync/lists/lists.hpp"

namespace stage {
namespace {

bool is_folder(const Entry* entry) { return entry != nullptr && entry->kind == Kind::folder; }

template <class T>
std::optional<T> copy_of(const T* value) {
  return value == nullptr ? std::nullopt : std::optional(*value);
}

class FolderPlanner {
public:
  FolderPlanner(const FolderView& folder, const Rules& rules) : folder_(folder), rules_(rules) {}

  FolderPlan run() && {
    if (rules_.heeds_databases) find_databases();
    auto source = folder_.source.begin();
    auto destination = folder_.destination.begin();
    while (source != folder_.source.end() || destination != folder_.destination.end()) {
      const int order = source == folder_.source.end() ? 1
                        : destination == folder_.destination.end()
                            ? -1
                            : source->name.compare(destination->name);
      const Entry* from = order <= 0 ? &*source++ : nullptr;
      const Entry* to = order >= 0 ? &*destination++ : nullptr;
      plan_name(from, to, take_record((from != nullptr ? from : to)->name));
    }
    while (next_record_ != folder_.records.agreed.end()) pass_record();
    plan_partials();
    return std::move(plan_);
  }

private:
  void find_databases() {
    for (const Listing* side : {&folder_.source, &folder_.destination}) {
      for (const Entry& entry : *side) {
        const auto database = sqlite::database_of(entry.name);
        if (database && find_entry(folder_.source, *database) != nullptr)
          of_databases_.insert({*database, entry.name});
      }
    }
  }

  /// Records are in the listings' order, so they are walked beside them.
  const Record* take_record(const std::string& name) {
    for (; next_record_ != folder_.records.agreed.end(); pass_record()) {
      const int order = next_record_->first.compare(name);
      if (order >= 0) return order == 0 ? &next_record_++->second : nullptr;
    }
    return nullptr;
  }

  /// Neither side has its name.
  void pass_record() {
    const auto& [name, record] = *next_record_++;
    // The empty name is the root's own. A move's mark stays, as a listing can leave a name out.
    if (!name.empty() && !record.moved && folder_.admits(name, record.kind == Kind::folder))
      plan_.forgotten.push_back(name);
  }

  void plan_name(const Entry* source, const Entry* destination, const Record* record) {
    const Entry& either = source != nullptr ? *source : *destination;
    if (const auto writer = writer_of_temporary(either.name); writer && !folder_.in_the_way) {
      if (destination == nullptr || !is_abandoned_by_another(*destination, *writer)) return;
      source = nullptr;
    }
    const bool admitted = folder_.admits(either.name, is_folder(&either));
    const bool wanted = admitted && folder_.limits.admit(either);
    if (admitted) {
      plan_.source_files += source != nullptr && !is_folder(source) ? 1 : 0;
      plan_.destination_files += destination != nullptr && !is_folder(destination) ? 1 : 0;
    }
    if (destination != nullptr) count(source, *destination, admitted, wanted);
    if (!wanted) {
      plan_.holds_others |= destination != nullptr;
      plan_.is_limited |= admitted && source != nullptr && !look_alike(source, destination);
      return;
    }

    Facts facts{source, destination, best_record(either.name, record, source, destination),
                find_named(folder_.records.intended, either.name)};
    if (facts.agreed != nullptr && *facts.agreed == Record::of_strangers()) {
      facts.agreed = nullptr;
      facts.findings.were_strangers = true;
    }
    facts.seen_elsewhere = find_named(folder_.records.seen_elsewhere, either.name);
    if (source != nullptr) choose_mode(facts);
    facts.findings.in_the_way = folder_.in_the_way;
    facts.findings.may_be_linked =
        destination != nullptr && destination->kind == Kind::file &&
        (destination->names > 1 || (destination->names == 0 && !folder_.is_listed));
    const Decision verdict(facts, rules_);
    const bool needs_nothing =
        verdict == Verdict::leave_existing ||
        (verdict == Verdict::in_step && !is_folder(source) && is_recorded(facts));
    const bool is_of_a_database = of_databases_.contains(either.name);
    if (needs_nothing && !rules_.keep_every_step && !is_of_a_database) {
      ++plan_.unchanged;
      ++plan_.census.alike;
      return;
    }
    if (verdict == Verdict::create && source->kind == Kind::file && facts.agreed == nullptr &&
        facts.intended == nullptr && !is_of_a_database && folder_.takes_new_file &&
        !folder_.records.partials.contains(source->name) &&
        folder_.takes_new_file(*source, facts.wanted_mode))
      return;
    plan_.steps.push_back({.path = join_path(folder_.path, either.name),
                           .source = copy_of(source),
                           .destination = copy_of(destination),
                           .remembered = remember(facts),
                           .findings = facts.findings,
                           .mode = facts.wanted_mode,
                           .verdict = verdict});
  }

  [[nodiscard]] bool look_alike(const Entry* source, const Entry* destination) const {
    return source != nullptr && destination != nullptr && !is_folder(source) &&
           source->stamp.size == destination->stamp.size &&
           std::is_eq(rules_.compare_times(source->stamp.mtime, destination->stamp.mtime));
  }

  /// What is left out counts if it speaks for a copy, as the share of another --shard job does.
  void count(const Entry* source, const Entry& destination, bool admitted, bool wanted) {
    if (wanted && is_folder(source) && is_folder(&destination)) return;
    if (source == nullptr && lists::editor_files().excludes(destination.name, false) == true)
      return;
    Census& census = plan_.census;
    (is_folder(&destination) ? census.has_unlisted_folders : census.has_files) = true;
    const bool alike = !wanted && look_alike(source, &destination);
    census.names += admitted || alike ? 1 : 0;
    census.alike += alike ? 1 : 0;
  }

  void choose_mode(Facts& facts) const {
    const Entry& source = *facts.source;
    const std::uint16_t usual = rules_.modes.mode_for(source, folder_.shared);
    facts.wanted_mode = usual;
    const Entry* there = facts.destination;
    if (there == nullptr || there->kind != source.kind || source.kind == Kind::link) return;
    if (!rules_.modes.given()) {
      facts.wanted_mode = mode_for_existing(facts, usual);
      facts.findings.keeps_group_rights = (facts.wanted_mode & ~usual & 0070) != 0;
    }
    if (is_folder(there)) facts.wanted_mode |= there->mode & kSetgid;
  }

  [[nodiscard]] std::uint16_t mode_for_existing(const Facts& facts, std::uint16_t usual) const {
    const bool of_folder = is_folder(facts.source);
    // A stopped run had opened the folder to write in it.
    if (of_folder && facts.intended != nullptr) return facts.intended->destination.mode;
    const std::uint16_t present = facts.destination->mode & (of_folder ? 03777 : 01777);
    const Record* agreed = facts.agreed;
    if (agreed != nullptr && agreed->kind == facts.source->kind && !agreed->moved) {
      const Entry before{.kind = agreed->kind, .mode = agreed->source.mode};
      return mode_after_change(present, rules_.modes.mode_for(before, folder_.shared), usual);
    }
    const bool is_free = rules_.overwrite || (of_folder && folder_.may_be_unfinished);
    return is_free ? usual : without_opening(usual, present);
  }

  /// Of several ledgers' records, one that a side still matches is the latest.
  const Record* best_record(std::string_view name, const Record* own, const Entry* source,
                            const Entry* destination) const {
    const auto* others = find_named(folder_.records.agreed_elsewhere, name);
    if (others == nullptr || destination == nullptr) return own;
    for (const auto& [entry, side] :
         {std::pair{destination, &Record::destination}, {source, &Record::source}}) {
      if (entry == nullptr) continue;
      if (own != nullptr && (own->*side).stamp == entry->stamp) return own;
      for (const Record& other : *others) {
        if ((other.*side).stamp == entry->stamp) return &other;
      }
    }
    return own != nullptr ? own : &others->front();
  }

  /// Our own temporary files are noted for plan_partials().
  bool is_abandoned_by_another(const Entry& temporary, std::string_view writer) {
    if (folder_.our_writers.contains(writer) && temporary.kind != Kind::folder) {
      plan_.litter.push_back(temporary.name);
      return false;
    }
    const bool abandoned = is_abandoned(temporary.stamp.mtime.seconds, folder_.now);
    plan_.holds_others |= !abandoned;
    return abandoned;
  }

  static bool is_recorded(const Facts& facts) {
    if (facts.agreed == nullptr || facts.intended != nullptr) return false;
    const auto matches = [](const SideRecord& side, const Entry& entry) {
      return side == SideRecord{entry.stamp, entry.mode} && !entry.stamp.refines(side.stamp);
    };
    return facts.agreed->kind == facts.source->kind &&
           matches(facts.agreed->source, *facts.source) &&
           matches(facts.agreed->destination, *facts.destination);
  }

  void plan_partials() {
    for (const auto& [name, partial] : folder_.records.partials) {
      const Entry* temporary = find_entry(folder_.destination, partial.temporary);
      const bool intact = temporary != nullptr && partial.is_intact(*temporary);
      Step* step = find_step(join_path(folder_.path, name));
      const bool resumes = intact && step != nullptr && step->source_is(Kind::file) &&
                           step->source->stamp == partial.source &&
                           (step->writes() || needs_reading(step->verdict));
      if (resumes) step->resume = std::make_shared<std::pair<Partial, Entry>>(partial, *temporary);
      // A run that leaves the file out also leaves its progress for a later one.
      if (resumes || (intact && !folder_.in_the_way && !folder_.admits(name, false))) {
        std::erase(plan_.litter, partial.temporary);
      } else {
        plan_.stale_partials.push_back(name);
      }
    }
  }

  Step* find_step(const std::string& path) {
    const auto found = std::partition_point(plan_.steps.begin(), plan_.steps.end(),
                                            [&](const Step& step) { return step.path < path; });
    return found != plan_.steps.end() && found->path == path ? &*found : nullptr;
  }

  const FolderView& folder_;
  const Rules& rules_;
  ByName<Record>::const_iterator next_record_ = folder_.records.agreed.begin();
  std::set<std::string_view> of_databases_;
  FolderPlan plan_;
};

}  // namespace

void Census::add(const Census& other) {
  names += other.names;
  alike += other.alike;
  has_files |= other.has_files;
  has_unlisted_folders |= other.has_unlisted_folders;
}

std::shared_ptr<const Remembered> remember(const Facts& facts) {
  if (facts.agreed == nullptr && facts.intended == nullptr && facts.seen_elsewhere == nullptr)
    return nullptr;
  return std::make_shared<Remembered>(
      Remembered{copy_of(facts.agreed), copy_of(facts.intended), copy_of(facts.seen_elsewhere)});
}

Facts Step::facts() const {
  return {.source = source ? &*source : nullptr,
          .destination = destination ? &*destination : nullptr,
          .agreed = agreed(),
          .intended = intended(),
          .wanted_mode = mode,
          .comparison = comparison,
          .seen_elsewhere =
              remembered && remembered->seen_elsewhere ? &*remembered->seen_elsewhere : nullptr,
          .findings = findings};
}

FolderPlan plan_folder(const FolderView& folder, const Rules& rules) {
  return FolderPlanner(folder, rules).run();
}

}  // namespace stage
