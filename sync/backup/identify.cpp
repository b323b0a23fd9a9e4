#include "sync/backup/identify.hpp"

#include "base/paths.hpp"
#include "sync/fates/moves.hpp"
#include "sync/scan/tree_reader.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

class Identifier {
public:
  Identifier(Survey& survey, const std::string& from, const PlanRules& rules, const Endpoints& ends)
      : survey_(survey), from_(from), rules_(rules), store_(rules.store), ends_(ends) {}

  Result<Identities> identify(const Tree& plain) && {
    std::vector<PathFacts> batch;
    for (PathFacts& facts : survey_.open_paths.read()) {
      if (wants_source_digest(facts) || wants_copy_digest(facts)) batch.push_back(std::move(facts));
      if (batch.size() == kPathsAtOnce) STAGE_TRY(read(std::exchange(batch, {})));
    }
    STAGE_TRY(read(std::move(batch)));
    if (!lacking_.empty()) find_under_other_names(plain);
    return std::move(identities_);
  }

private:
  /// Such as another tool put there, or a killed run.
  static bool may_be_a_copy(const PathFacts& facts) {
    return !facts.copy_digest && facts.copy_is(Kind::file) && facts.source_is(Kind::file) &&
           facts.copy->stamp.size == facts.source->stamp.size;
  }

  /// Its version may be from before formats were noted.
  static bool may_be_emptied(const PathFacts& facts) {
    return facts.source_is(Kind::file) && facts.source->stamp.size == 0 && !facts.history.empty() &&
           facts.history.back().outranks_cut() && !facts.history.back().is_retired() &&
           facts.history.back().wholeness == Wholeness::unknown;
  }

  static bool wants_copy_digest(const PathFacts& facts) {
    return may_be_a_copy(facts) ||
           (facts.copy && !facts.copy_digest && may_be_a_version(facts.history, *facts.copy) &&
            (facts.source || facts.is_below_a_file));
  }

  bool wants_source_digest(const PathFacts& facts) {
    if (!facts.source_is(Kind::file) || facts.source_digest || is_known_by_stamp(facts, rules_))
      return false;
    const Stamp& stamp = facts.source->stamp;
    const bool is_new = facts.history.empty();
    const bool keeps_its_size = !is_new && facts.history.back().stamp.size == stamp.size;
    // Over the network, reading a large file to see whether it changed costs as much as sending it.
    const bool is_cheap = rules_.source.local || stamp.size < kSmallFile;
    return may_be_a_copy(facts) || may_be_emptied(facts) ||
           (keeps_its_size && (is_cheap || rules_.options.checksum || rules_.must_know_changes)) ||
           survey_.vanishing.contains(looks_of(stamp)) ||
           ((rules_.source.local || (is_new && !store_.place.capabilities().local)) &&
            looks_stored(stamp));
  }

  /// A file that was copied has the size of a stored one, and mostly its time too.
  bool looks_stored(const Stamp& stamp) {
    const auto looks = [this](const Stamp& file) {
      return looks_of(rules_.source.local && file.size >= kSmallFile ? Stamp{file.size} : file);
    };
    if (!stored_looks_) {
      stored_looks_.emplace();
      for (const History& history : store_.catalog.histories())
        stored_looks_->insert(looks(history.back().stamp));
    }
    return stored_looks_->contains(looks(stamp));
  }

  [[nodiscard]] FingerprintRequest source_request(const PathFacts& facts) const {
    return {join_path(from_, facts.path), *facts.source,
            rules_.options.filter.reads_through_links()};
  }

  Status read(std::vector<PathFacts> batch) {
    STAGE_TRY(recognise_copies(batch));
    Hashing sources;
    Hashing copies;
    for (PathFacts& facts : batch) {
      if (wants_source_digest(facts))
        sources.add(source_request(facts), facts.source_digest, &facts.source_wholeness);
      if (wants_copy_digest(facts))
        copies.add({store_.at(facts.path), *facts.copy}, facts.copy_digest);
    }
    STAGE_TRY(sources.run(ends_.source, ends_));
    STAGE_TRY(copies.run(store_.place, ends_));
    STAGE_TRY(find_emptied(batch));
    for (const PathFacts& facts : batch) {
      identities_.read.add(
          {facts.path, facts.source_digest, facts.copy_digest, facts.source_wholeness});
      if (facts.source_digest && plan_path(facts, rules_).send != PathPlan::Send::nothing)
        lacking_.insert(*facts.source_digest);
    }
    return {};
  }

  Status find_emptied(std::vector<PathFacts>& batch) const {
    std::vector<Version> earlier;
    for (const PathFacts& facts : batch) {
      if (may_be_emptied(facts)) earlier.push_back(facts.history.back());
    }
    STAGE_ASSIGN(const std::vector<Wholeness> found, probe_stored(store_, earlier, ends_.cancel));
    auto next = found.begin();
    for (PathFacts& facts : batch) {
      if (may_be_emptied(facts) && *next++ != Wholeness::unknown)
        facts.source_wholeness = Wholeness::cut;
    }
    return {};
  }

  /// Where the place's own checksum shows a file to be the source's, it need not be read back.
  Status recognise_copies(std::vector<PathFacts>& batch) const {
    std::vector<PathFacts*> pairs;
    std::vector<FingerprintRequest> copies;
    std::vector<FingerprintRequest> originals;
    for (PathFacts& facts : batch) {
      if (!may_be_a_copy(facts) ||
          store_.place.recorded_digest(store_.at(facts.path), facts.copy->stamp, ends_.cancel))
        continue;
      pairs.push_back(&facts);
      copies.push_back({store_.at(facts.path), *facts.copy, false, Algorithm::sha256});
      originals.emplace_back(source_request(facts)).algorithm = Algorithm::sha256;
    }
    if (pairs.empty() || !rules_.source.local || !store_.place.can_checksum(ends_.cancel))
      return {};
    ends_.observer.on_phase(Phase::comparing, 2 * pairs.size(), 0);
    STAGE_ASSIGN(const auto theirs, take_fingerprints(store_.place, copies, ends_.observer,
                                                      ends_.throttle, ends_.cancel));
    STAGE_ASSIGN(const auto ours, take_fingerprints(ends_.source, originals, ends_.observer,
                                                    ends_.throttle, ends_.cancel));
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (ours[i]) pairs[i]->source_digest = ours[i]->digest;
      if (ours[i]) pairs[i]->source_wholeness = ours[i]->wholeness;
      if (ours[i] && theirs[i] && ours[i]->sum == theirs[i]->sum)
        pairs[i]->copy_digest = ours[i]->digest;
    }
    return {};
  }

  void find_under_other_names(const Tree& plain) {
    TreeReader copies(plain);
    for (const History& history : store_.catalog.histories()) {
      for (const Version& version : history) {
        if (!version.has_content() || !lacking_.contains(version.digest)) continue;
        if (version.stored.in == Stored::In::pack && is_stored(store_, version, std::nullopt))
          identities_.packed.add(version, version.stored.pack, version.stored.offset);
        if (&version != &history.back() || version.stamp.size < kWorthCopying) continue;
        const auto copy = copies.entry_at(version.path);
        if (copy && known_content(store_, history, *copy) == version.digest)
          identities_.large_copies.emplace(version.digest,
                                           Base{store_.at(version.path), copy->stamp});
      }
    }
  }

  Survey& survey_;
  const std::string& from_;
  const PlanRules& rules_;
  const Store& store_;
  const Endpoints& ends_;
  std::optional<HashSet> stored_looks_;
  /// The contents that would be sent.
  HashSet lacking_;
  Identities identities_;
};

}  // namespace

Cursor<PathFacts> Identities::added_to(const Survey& survey) {
  return Cursor<PathFacts>(
      [this, open = survey.open_paths.read(), known = read.read()](PathFacts& facts) mutable {
        if (open.front() == nullptr) return false;
        std::swap(facts, *open.front());
        open.pop();
        if (known.front() == nullptr || known.front()->path != facts.path) return true;
        facts.source_digest = known.front()->source;
        facts.copy_digest = known.front()->copy;
        facts.source_wholeness = known.front()->wholeness;
        if (facts.source_digest)
          facts.packed = packed.find({.path = facts.path, .digest = *facts.source_digest});
        known.pop();
        return true;
      });
}

Result<Identities> identify(Survey& survey, const std::string& from, const Tree& plain,
                            const PlanRules& rules, const Endpoints& ends) {
  return Identifier(survey, from, rules, ends).identify(plain);
}

}  // namespace stage::backup
