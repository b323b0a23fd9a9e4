#include "sync/removal/confirm.hpp"

#include <future>

#include "sync/reconnect.hpp"
#include "sync/relayed_observer.hpp"
#include "sync/store/locate.hpp"
#include "sync/store/plain_files.hpp"

namespace stage {
namespace {

/// Each file is read twice, and counts once.
struct Uncounted final : RelayedObserver {
  using RelayedObserver::RelayedObserver;
  void on_examined(std::uint64_t /*count*/) override {}
  void on_bytes(std::uint64_t /*count*/) override {}
};

class Confirmer {
public:
  Confirmer(const backup::Store& store, const Endpoints& ends)
      : store_(store), ends_(ends), archive_(store.place, store.root.path) {}

  // An older version may go at the next prune, so only the newest counts.
  void add(const Doomed& file, const backup::History& history) {
    Confirmation& next = all.emplace_back(Confirmation{file});
    const backup::Version* saved = history.empty() ? nullptr : &history.back();
    if (saved == nullptr || saved->is_dropped() || saved->kind != file.entry.kind) {
      next.why_not = "the backup does not have it";
    } else if (saved->kind == Kind::link) {
      next.here = "link to " + file.entry.target;
      next.in_backup = "link to " + saved->target;
    } else if (saved->stamp.size != file.entry.stamp.size) {
      next.why_not = kDiffers;
    } else {
      read_.push_back(all.size() - 1);
      originals_.push_back({file.path, file.entry});
      copies_.push_back({archive_.add(archived(store_, *saved, expected_under_its_name(history))),
                         backup::Archive::entry_for(*saved)});
    }
  }

  Status read_both() {
    // A host's own sum spares the link.
    if (!read_.empty() && ends_.source.can_checksum(ends_.cancel)) {
      for (auto* requests : {&originals_, &copies_}) {
        for (FingerprintRequest& request : *requests) request.algorithm = Algorithm::sha256;
      }
    }
    auto reading = std::async(std::launch::async, [this] { return read_copies(); });
    STAGE_ASSIGN(const auto originals, take_fingerprints(ends_.source, originals_, ends_.observer,
                                                         ends_.throttle, ends_.cancel));
    STAGE_ASSIGN(const auto copies, reading.get());
    for (std::size_t i = 0; i < read_.size(); ++i) {
      Confirmation& next = all[read_[i]];
      if (originals[i]) next.here = text_of(*originals[i]);
      if (copies[i]) next.in_backup = text_of(*copies[i]);
      if (!copies[i])
        next.why_not = "in the backup, " + copies[i].error().message +
                       "; run stage check --read-data on it, and back up again";
      if (!originals[i]) next.why_not = originals[i].error().message;
    }
    for (Confirmation& next : all) {
      if (next.why_not.empty() && next.here != next.in_backup) next.why_not = kDiffers;
    }
    return {};
  }

  std::vector<Confirmation> all;

private:
  static constexpr const char* kDiffers = "the backup has another version of it";

  static std::string text_of(const Fingerprint& print) {
    return print.sum.empty() ? print.digest->hex() : print.sum;
  }

  Result<std::vector<Result<Fingerprint>>> read_copies() {
    Uncounted uncounted(ends_.observer);
    STAGE_ASSIGN(auto prints,
                 take_fingerprints(archive_, copies_, uncounted, ends_.throttle, ends_.cancel));
    for (std::size_t i = 0; i < prints.size(); ++i) {
      // That is how the archive says that it has another copy to try.
      while (prints[i].is(ErrorKind::changed)) {
        STAGE_ASSIGN(auto next, take_fingerprints(archive_, {copies_[i]}, uncounted, ends_.throttle,
                                                  ends_.cancel));
        prints[i] = std::move(next[0]);
      }
    }
    return prints;
  }

  const backup::Store& store_;
  const Endpoints& ends_;
  backup::Archive archive_;
  std::vector<std::size_t> read_;
  std::vector<FingerprintRequest> originals_;
  std::vector<FingerprintRequest> copies_;
};

}  // namespace

Result<Spool<Confirmation>> confirm_saved(const Spool<Doomed>& all, const backup::Store& store,
                                          const Alignment& alignment, const Endpoints& ends) {
  const Demand work = files_among(all);
  ends.observer.on_phase(Phase::comparing, work.files, work.bytes);
  Spool<Confirmation> answers;
  Cursor<backup::History> histories = store.catalog.histories();
  for (auto rest = all.read(); rest.front() != nullptr;) {
    Confirmer batch(store, ends);
    for (const Doomed& file : rest.take(backup::kPathsAtOnce)) {
      if (file.entry.kind == Kind::folder) continue;
      const auto path = alignment.in_backup(file.path);
      batch.add(file, path ? take_history(histories, *path) : backup::History());
    }
    STAGE_TRY(with_reconnects({&ends.source, &ends.destination}, ends.observer, ends.cancel,
                              [&] { return batch.read_both(); }));
    for (const Confirmation& next : batch.all) answers.add(next);
  }
  return answers;
}

}  // namespace stage
