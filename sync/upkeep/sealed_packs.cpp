#include "sync/upkeep/sealed_packs.hpp"

#include "base/text.hpp"
#include "sync/vault/pack_reading.hpp"

namespace stage::backup {
namespace {

class SealedChecker final : private ReadSink {
public:
  SealedChecker(const PackChecking& hooks, const Endpoints& ends) : hooks_(hooks), ends_(ends) {}

  Status check(const Store& store, const std::vector<PackId>& packs) {
    for (const PackId id : packs) {
      const CompressedPack pack{store.at(id.stem()), store.place.pack_form(),
                                store.place.shape_of(id)};
      for (std::size_t i = 0; i < pack.shape->parts.size(); ++i) {
        const PackPart& part = pack.shape->parts[i];
        reads_.push({parts_.size(), pack.path_of_part(i), {.stamp = {part.stored_size()}}});
        parts_.push_back({id, pack.path_of_part(i), part.sha256});
        ++verdicts_[id].first;
      }
    }
    reads_.close();
    return store.place.place().get(reads_, *this, ends_.cancel);
  }

private:
  struct PartToHash {
    PackId pack;
    std::string path;
    std::string sha256;
    std::optional<Sha256> hasher;
  };

  void on_open(JobId job, const Entry& /*opened*/, std::uint64_t /*offset*/) override {
    parts_[job].hasher.emplace();
  }

  bool on_data(JobId job, std::string data) override {
    parts_[job].hasher->add(data);
    hooks_.on_read(data.size());
    return true;
  }

  void on_end(JobId job, Status outcome) override {
    PartToHash& part = parts_[job];
    if (outcome.is(ErrorKind::not_found) || (outcome && part.hasher->finish_hex() != part.sha256))
      outcome = Error{ErrorKind::damaged,
                      "its stored copy in " + printable(part.path) +
                          (outcome ? " is damaged, or lies beside damage" : " is missing")};
    part.hasher.reset();
    const std::lock_guard lock(mutex_);
    auto& [parts_left, verdict] = verdicts_.at(part.pack);
    if (verdict) verdict = outcome;
    if (--parts_left == 0) hooks_.on_verdict(part.pack, verdict);
  }

  [[nodiscard]] std::uint64_t read_ahead() const override { return ends_.throttle.read_ahead(); }

  const PackChecking& hooks_;
  const Endpoints& ends_;
  Queue<ReadRequest> reads_;
  std::deque<PartToHash> parts_;
  std::mutex mutex_;
  std::map<PackId, std::pair<std::size_t, Status>> verdicts_;
};

}  // namespace

Status check_sealed_packs(const Store& store, const std::vector<PackId>& packs,
                          const PackChecking& hooks, const Endpoints& ends) {
  return SealedChecker(hooks, ends).check(store, packs);
}

}  // namespace stage::backup
