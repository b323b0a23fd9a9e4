#include "sync/plan/git_indexes.hpp"

#include "sync/copy/fingerprints.hpp"
#include "sync/formats/git.hpp"

namespace stage {
namespace {

constexpr std::uint64_t kLargestIndex = 256 * kMiB;

bool is_index_step(const Run& run, const Step& step) {
  const auto fits = [](const std::optional<Entry>& side) {
    return side->kind == Kind::file && side->stamp.size <= kLargestIndex;
  };
  // An archive's ledger has the digests of its members, which are of all their bytes.
  return !step.is_dropped() && step.source && step.source->name == git::kIndex &&
         fits(step.source) && (!step.destination || fits(step.destination)) &&
         git::is_index(source_path(step)) && !run.ends.source.digest_of(source_path(step));
}

bool must_read_destination(const Run& run, const Step& step) {
  return step.destination &&
         (run.rules.checksum || !is_as_recorded(step) || !step.agreed()->digest);
}

/// A record with the digest of all the bytes, or with none, learns the essence from a side that is
/// as it was.
void learn_essence(Step& step, const Fingerprint& read, const Entry& file,
                   SideRecord Record::*side) {
  const Record* agreed = step.agreed();
  if (agreed == nullptr || agreed->moved ||
      !(agreed->digest ? agreed->digest == read.digest : (agreed->*side).stamp == file.stamp))
    return;
  Record record = *agreed;
  record.digest = read.essence;
  Facts facts = step.facts();
  facts.agreed = &record;
  step.remembered = remember(facts);
}

void compare_essences(Step& step, const Fingerprint& source, const Fingerprint* destination) {
  learn_essence(step, source, *step.source, &Record::source);
  Comparison& comparison = step.comparison;
  comparison = {.source = source.essence, .by_essence = true};
  if (!step.destination) return;
  if (destination != nullptr)
    learn_essence(step, *destination, *step.destination, &Record::destination);
  comparison.destination = destination != nullptr ? destination->essence : step.agreed()->digest;
  comparison.same = comparison.source == comparison.destination;
}

}  // namespace

Status compare_git_indexes(Run& run) {
  const auto steps = run.plan.select([&run](const Step& step) { return is_index_step(run, step); });
  if (steps.empty()) return {};
  std::vector<FingerprintRequest> sources;
  std::vector<FingerprintRequest> destinations;
  Settling settling;
  const auto request = [&settling](std::string path, const Entry& file) {
    settling.note(file);
    return FingerprintRequest{
        .path = std::move(path), .seen = file, .essence_of = git::essence_of_index};
  };
  for (const Step* step : steps) {
    sources.push_back(request(source_path(*step), *step->source));
    if (must_read_destination(run, *step))
      destinations.push_back(request(destination_path(*step), *step->destination));
  }
  const Endpoints& ends = run.ends;
  STAGE_TRY(settling.wait(run.plan.listed, ends.cancel));
  STAGE_ASSIGN(const auto here,
               take_fingerprints(ends.source, sources, ends.observer, ends.throttle, ends.cancel));
  STAGE_ASSIGN(const auto there, take_fingerprints(ends.destination, destinations, ends.observer,
                                                   ends.throttle, ends.cancel));
  const auto has_essence = [](const Result<Fingerprint>& read) { return read && read->essence; };
  auto next_there = there.begin();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Result<Fingerprint>* destination =
        must_read_destination(run, *steps[i]) ? &*next_there++ : nullptr;
    if (!has_essence(here[i]) || (destination != nullptr && !has_essence(*destination))) continue;
    compare_essences(*steps[i], *here[i], destination != nullptr ? &**destination : nullptr);
    steps[i]->decide(run.rules);
  }
  return {};
}

}  // namespace stage
