#include "sync/sums/summed_files.hpp"

#include "sync/copy/fingerprints.hpp"
#include "sync/reconnect.hpp"
#include "sync/store/plain_files.hpp"

namespace stage {
namespace {

using backup::ArchivedItem;

/// One batch of files, each read up to three times.
class Summer {
public:
  Summer(const SummedFiles& files, Throttle& throttle, Observer& observer, const Cancel& cancel)
      : files_(files),
        archive_(files.container ? files.container->reader(files.place) : files.place,
                 files.root.path),
        throttle_(throttle),
        observer_(observer),
        cancel_(cancel) {}

  void add(const ArchivedItem& file, Algorithm algorithm) {
    const backup::Item& item = file.item;
    if (files_.container) {
      requests_.push_back({archive_.add(file), backup::Archive::entry_for(item), false, algorithm});
    } else {
      requests_.push_back({join_path(files_.root.path, item.path),
                           {.kind = item.kind, .stamp = item.stamp},
                           true,
                           algorithm});
    }
    sums.emplace_back(item.is_file() ? changed_while_read() : not_a_file());
    items.push_back(item);
  }

  Status take() {
    for (int reading = 0; reading < 3; ++reading) {
      if (!files_.container) STAGE_TRY(look_again(reading == 0));
      std::vector<std::size_t> asked;
      std::vector<FingerprintRequest> requests;
      for (std::size_t i = 0; i < sums.size(); ++i) {
        if (!sums[i].is(ErrorKind::changed)) continue;
        asked.push_back(i);
        requests.push_back(requests_[i]);
      }
      if (asked.empty()) break;
      STAGE_ASSIGN(auto prints, take_fingerprints(files_.container ? archive_ : files_.place,
                                                  requests, observer_, throttle_, cancel_));
      for (std::size_t i = 0; i < asked.size(); ++i) sums[asked[i]] = std::move(prints[i]);
    }
    return {};
  }

  std::vector<backup::Item> items;
  std::vector<Result<Fingerprint>> sums;

private:
  static Error not_a_file() { return {ErrorKind::failed, "it is a link, and not a file"}; }

  /// At first for what the links lead to, and then for the files that changed while they were read.
  Status look_again(bool at_links) {
    std::vector<std::size_t> asked;
    std::vector<std::string> paths;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (at_links ? items[i].is_file() : !sums[i].is(ErrorKind::changed)) continue;
      asked.push_back(i);
      paths.push_back(requests_[i].path);
    }
    if (asked.empty()) return {};
    STAGE_ASSIGN(const auto found, files_.place.resolve(paths, cancel_));
    for (std::size_t i = 0; i < asked.size(); ++i) {
      if (!found[i] || !found[i]->entry || found[i]->entry->kind != Kind::file) continue;
      requests_[asked[i]].seen = *found[i]->entry;
      sums[asked[i]] = changed_while_read();
    }
    return {};
  }

  const SummedFiles& files_;
  backup::Archive archive_;
  Throttle& throttle_;
  Observer& observer_;
  const Cancel& cancel_;
  std::vector<FingerprintRequest> requests_;
};

}  // namespace

Result<Spool<ArchivedItem>> SummedFiles::list(Observer& observer, const Cancel& cancel) const {
  Spool<ArchivedItem> files;
  if (container) {
    STAGE_ASSIGN(const auto items, list_contents(place, *container, at, observer, cancel));
    STAGE_TRY(container->require_content("summing its files", cancel));
    for (const ArchivedItem& next : items.read()) {
      if (next.item.kind != Kind::folder && !excluded.covers(next.item.path, false))
        files.add(next);
    }
    return files;
  }
  if (root.entry && root.entry->kind == Kind::file) {
    files.add({backup::Item::from("", *root.entry)});
    return files;
  }
  const Filter filter{.flags = excluded, .is_of_a_source = false, .read_ignore_files = false};
  STAGE_TRY(with_reconnects({&place}, observer, cancel, [&]() -> Status {
    observer.on_phase(Phase::scanning, 0, 0);
    STAGE_ASSIGN(const Tree tree, scan_tree(place, root, filter, observer, cancel));
    for (const auto& [path, entry, examined] : tree.found.read()) {
      if (entry.kind == Kind::file || entry.kind == Kind::link)
        files.add({backup::Item::from(path, entry)});
    }
    return {};
  }));
  return files;
}

Status SummedFiles::take_sums(const Spool<ArchivedItem>& files, const Wanted& wanted,
                              const SumSink& sink, Observer& observer, const Cancel& cancel) const {
  Demand work;
  for (const ArchivedItem& file : files.read()) {
    if (!wanted(file.item)) continue;
    ++work.files;
    work.bytes += file.item.stamp.size;
  }
  if (work.files == 0) return {};
  observer.on_phase(Phase::comparing, work.files, work.bytes);
  Throttle throttle(bytes_per_second);
  for (auto rest = files.read(); rest.front() != nullptr;) {
    Summer batch(*this, throttle, observer, cancel);
    for (const ArchivedItem& file : rest.take(backup::kPathsAtOnce)) {
      if (const auto algorithm = wanted(file.item)) batch.add(file, *algorithm);
    }
    STAGE_TRY(with_reconnects({&place}, observer, cancel, [&] { return batch.take(); }));
    for (std::size_t i = 0; i < batch.items.size(); ++i) {
      if (batch.sums[i]) {
        sink(batch.items[i], batch.sums[i]->sum);
      } else {
        observer.on_problem(
            {Problem::What::failed, name_for(batch.items[i].path), batch.sums[i].error()});
      }
    }
  }
  return {};
}

}  // namespace stage
