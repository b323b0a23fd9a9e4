#include "sync/sync.hpp"

#include <map>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/locks.hpp"
#include "sync/reconnect.hpp"
#include "sync/related_ledgers.hpp"
#include "sync/run.hpp"

namespace stage {
namespace {

constexpr Millis kJournalInterval{200};

/// Files that keep their names share the ledger of the two folders that hold them.
std::deque<Pair> pair_up(const SyncRequest& request, const std::vector<Mapping>& mappings) {
  std::deque<Pair> pairs;
  std::map<std::pair<std::string, std::string>, Pair*> file_groups;
  for (const Mapping& mapping : mappings) {
    std::pair roots(mapping.source.path, mapping.destination.path);
    const bool grouped =
        mapping.source.entry->kind != Kind::folder && name_of(roots.first) == name_of(roots.second);
    if (grouped)
      roots = {std::string(parent_of(roots.first)), std::string(parent_of(roots.second))};
    Pair* pair = grouped ? file_groups[roots] : nullptr;
    if (pair == nullptr) {
      pair = &pairs.emplace_back(Pair{roots.first, roots.second});
      pair->ledger = std::make_unique<Ledger>(request.state.folder,
                                              request.source.identity() + ':' + roots.first,
                                              request.destination.identity() + ':' + roots.second);
    }
    if (grouped) file_groups[roots] = pair;
    pair->mappings.push_back(&mapping);
  }
  return pairs;
}

/// One command's run, across every link that it takes.
class Synchronizer {
public:
  Synchronizer(const SyncRequest& request, Observer& observer, const Cancel& cancel)
      : request_(request),
        options_(request.options),
        observer_(observer),
        stop_(&cancel),
        mappings_(request.mappings),
        pairs_(pair_up(request, mappings_)),
        throttle_(options_.bytes_per_second) {}

  Status run() {
    if (options_.mode == SyncOptions::Mode::apply) STAGE_TRY(lock_ledgers());
    if (options_.mode != SyncOptions::Mode::verify) STAGE_TRY(load_ledgers());
    Status status;
    {
      const Ticker journalling(kJournalInterval, [this] {
        for (Pair& pair : pairs_) pair.ledger->flush();
      });
      status = with_reconnects({&request_.source, &request_.destination}, observer_, stop_,
                               [this] { return attempt(); });
    }
    if (lock_lost_) return lock_lost();
    for (Pair& pair : pairs_) {
      if (const Status saved = pair.ledger->save(static_cast<bool>(status)); !saved)
        note_stateless(saved.error());
    }
    return status;
  }

private:
  // State only saves work and sharpens judgement, so a full home folder does not stop a transfer.
  Status lock_ledgers() {
    locks_.emplace(request_.state.files, LockTiming{}, [this] {
      lock_lost_ = true;
      stop_.request();
    });
    const auto on_wait = [this](const std::string& text) { observer_.on_note(text); };
    for (Pair& pair : pairs_) {
      Status locked = make_private_folder(request_.state.folder);
      if (locked) locked = locks_->acquire(pair.ledger->lock_path(), on_wait, stop_);
      if (locked.is(ErrorKind::guard) || locked.is(ErrorKind::cancelled)) return locked;
      locked ? pair.ledger->start_writing() : note_stateless(locked.error());
    }
    return {};
  }

  Status load_ledgers() {
    const LedgerIndex others(request_.state.folder);
    for (Pair& pair : pairs_) {
      Status loaded = pair.ledger->load();
      if (loaded.is(ErrorKind::usage)) return loaded;
      if (!loaded) observer_.on_note("going on without the ledger " + loaded.error().message);
      others.inform(*pair.ledger);
    }
    return {};
  }

  void note_stateless(const Error& cause) {
    observer_.on_note("this run cannot be recorded in " + printable(request_.state.folder) + ": " +
                      cause.message);
  }

  Status attempt() {
    if (std::exchange(attempted_, true)) STAGE_TRY(look_up_roots_again());
    Run run{{request_.source, request_.destination, observer_, throttle_, stop_},
            options_,
            options_.rules,
            pairs_};
    run.rules.source = request_.source.capabilities();
    run.rules.destination = request_.destination.capabilities();
    if (options_.mode == SyncOptions::Mode::verify) run.rules.checksum = run.rules.overwrite = true;

    STAGE_TRY(scan(run));
    STAGE_TRY(gather_evidence(run));
    Status guarded = guard_deletions(run);
    if (!guarded && run.applies()) return guarded;
    review(run);
    if (run.applies()) return execute(run);
    preview(run);
    return guarded;
  }

  Status look_up_roots_again() {
    for (const auto& [place, side] : {std::pair{&request_.source, &Mapping::source},
                                      std::pair{&request_.destination, &Mapping::destination}}) {
      std::vector<std::string> paths;
      paths.reserve(mappings_.size());
      for (const Mapping& mapping : mappings_) paths.push_back((mapping.*side).path);
      STAGE_ASSIGN(auto resolved, place->resolve(paths, stop_));
      for (std::size_t i = 0; i < paths.size(); ++i) {
        STAGE_TRY(resolved[i]);
        // A source that has gone is found out, and reported, when it is read.
        if (side == &Mapping::destination || resolved[i]->entry)
          mappings_[i].*side = std::move(*resolved[i]);
      }
    }
    return {};
  }

  const SyncRequest& request_;
  const SyncOptions& options_;
  Observer& observer_;
  Cancel stop_;
  std::vector<Mapping> mappings_;
  std::deque<Pair> pairs_;
  Throttle throttle_;
  std::atomic<bool> lock_lost_ = false;
  std::optional<Locks> locks_;
  bool attempted_ = false;
};

}  // namespace

Status synchronize(const SyncRequest& request, Observer& observer, const Cancel& cancel) {
  return Synchronizer(request, observer, cancel).run();
}

}  // namespace stage
