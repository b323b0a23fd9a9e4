#include "sync/upkeep/compress_versions.hpp"

#include "sync/store/commit.hpp"
#include "sync/store/locate.hpp"
#include "sync/store/new_packs.hpp"

namespace stage::backup {
namespace {

constexpr std::uint64_t kSampleSize = 64 * kKiB;
/// Less is not worth reading it back and sending it again.
constexpr double kGainWorthRewriting = 0.25;
/// Each takes up room twice until a manifest names its pack.
constexpr std::uint64_t kMostBytesTwice = kGiB;

/// One version for each content, which is not the last of any path.
std::vector<Version> old_loose_versions(const Store& store,
                                        const std::function<bool(const Version&)>& wanted) {
  std::map<Digest, Version> found;
  for (const Version& version : store.catalog.versions()) {
    if (version.has_content() && !version.is_a_start() && version.stored.in != Stored::In::pack &&
        version.stamp.size >= kSampleSize &&
        is_in_versions(store, version.digest, version.stamp.size))
      found.emplace(version.digest, version);
  }
  std::set<Digest> asked_for;
  for (auto next = store.catalog.histories(); !found.empty() && next.front() != nullptr;
       next.pop()) {
    const History& history = *next.front();
    found.erase(history.back().digest);
    found.erase(expected_under_its_name(history).value_or(Digest()));
    for (const Version& version : history) {
      if (found.contains(version.digest) && wanted(version)) asked_for.insert(version.digest);
    }
  }
  std::vector<Version> versions;
  for (auto& [digest, version] : found) {
    if (asked_for.contains(digest)) versions.push_back(std::move(version));
  }
  return versions;
}

Result<std::vector<Version>> those_that_shrink(const Store& store, std::vector<Version> versions,
                                               const Cancel& cancel) {
  struct Sampler final : ReadSink {
    void on_open(JobId /*job*/, const Entry& /*opened*/, std::uint64_t /*offset*/) override {}
    bool on_data(JobId job, std::string data) override { return !(samples[job] += data).empty(); }
    void on_end(JobId job, Status /*outcome*/) override {
      gains[job] = likely_gain(std::exchange(samples[job], {}));
    }
    std::vector<std::string> samples;
    std::vector<double> gains;
  } sampler;
  sampler.samples.resize(versions.size());
  sampler.gains.resize(versions.size());
  Queue<ReadRequest> reads;
  for (JobId job = 0; job < versions.size(); ++job)
    reads.push({.job = job,
                .path = store.at(version_path(versions[job].digest)),
                .resume_at = (versions[job].stamp.size - kSampleSize) / 2,
                .length = kSampleSize});
  reads.close();
  if (!versions.empty()) STAGE_TRY(store.place.get(reads, sampler, cancel));
  std::vector<Version> shrinking;
  for (JobId job = 0; job < versions.size(); ++job) {
    if (sampler.gains[job] >= kGainWorthRewriting) shrinking.push_back(std::move(versions[job]));
  }
  return shrinking;
}

class VersionPacker final : public CopyClient {
public:
  VersionPacker(const StoreWriter& writer, std::span<const Version> versions)
      : writer_(writer), store_(writer.store), versions_(versions) {}

  Result<std::uint64_t> run(const Endpoints& ends) {
    Observer silent;
    const Status copied = copy_files({store_.place, packs_, silent, ends.throttle, ends.cancel},
                                     *this, versions_.size());
    if (ends_the_run(copied)) return copied.error();
    STAGE_TRY(remove_unnamed_packs(store_, packs_.leftovers(), ends.cancel));
    if (places_.empty()) return 0;

    Spool<Version> rows;
    for (Version& version : store_.catalog.versions()) {
      const auto place = places_.find(version.digest);
      if (place == places_.end() || !version.has_content() || version.is_a_start()) continue;
      version.stored = place->second;
      rows.add(version);
    }
    store_.catalog.add(rows);
    STAGE_TRY(commit(writer_, ends.cancel));
    Spool<std::string> loose;
    for (const auto& [digest, place] : places_) loose.add(version_path(digest));
    STAGE_TRY(writer_.remove(loose, ends.cancel));
    return freed_;
  }

  CopyJob job(JobId id) override {
    const Version& version = versions_[id];
    const Entry file = store_.inventory.versions.find(version.digest)->entry();
    // It keeps its place in the order of names, which is the order in which to extract.
    const std::string stem = store_.at(PackId::fresh(version.first, 0).stem());
    packs_.expect(id, {stem, static_cast<std::uint16_t>(file.mode | 0600), false, {version}});
    return {.from = store_.at(version_path(version.digest)),
            .to = stem,
            .seen = file,
            .mtime = version.stamp.mtime};
  }

  Status before_publishing(JobId id, const Content& content) override {
    packs_.describe(id, versions_[id]);
    return content.digest == versions_[id].digest ? Status{} : changed_while_read();
  }

  void on_published(JobId id, const Content& content, const Outcome& /*outcome*/) override {
    const LonePack pack = packs_.pack_of(id);
    places_.emplace(versions_[id].digest, take_in(store_, pack));
    std::uint64_t gain = content.opened.stamp.size;
    for (const auto& [path, file] : pack.files) gain -= std::min(gain, file.stamp.size);
    freed_ += gain;
  }

  // Damage is for a check to report.
  void on_partial(JobId /*id*/, const std::optional<Partial>& /*partial*/) override {}
  void on_read_failed(JobId /*id*/, const Error& /*error*/) override {}
  void on_write_failed(JobId /*id*/, const Error& /*error*/) override {}

private:
  const StoreWriter& writer_;
  Store& store_;
  const std::span<const Version> versions_;
  LonePacks packs_{store_.place, writer_.style()};
  std::map<Digest, Stored> places_;
  std::uint64_t freed_ = 0;
};

}  // namespace

Result<std::uint64_t> compress_versions(const StoreWriter& writer,
                                        const std::function<bool(const Version&)>& wanted,
                                        const Endpoints& ends) {
  const Store& store = writer.store;
  if (store.inventory.versions.all().empty()) return 0;
  STAGE_ASSIGN(const std::vector<Version> versions,
               those_that_shrink(store, old_loose_versions(store, wanted), ends.cancel));
  std::uint64_t freed = 0;
  for (std::span<const Version> rest = versions; !rest.empty();) {
    std::size_t count = 0;
    for (std::uint64_t bytes = 0; count < rest.size() && bytes < kMostBytesTwice;)
      bytes += rest[count++].stamp.size;
    const auto more = VersionPacker(writer, rest.first(count)).run(ends);
    if (!more) return ends_the_run(more) || more.is(ErrorKind::guard) ? more : freed;
    freed += *more;
    rest = rest.subspan(count);
  }
  return freed;
}

}  // namespace stage::backup
