#pragma once

#include "sync/copy/fingerprints.hpp"
#include "sync/store/store.hpp"

// Working out what the files under their own names are.
namespace stage::backup {

/// How many paths are dealt with at a time, wherever that takes requests.
constexpr std::size_t kPathsAtOnce = 16'384;

/// Files to be read, each with the place where its digest is to go.
class Hashing {
public:
  void add(FingerprintRequest request, std::optional<Digest>& answer,
           Wholeness* wholeness = nullptr);
  /// One that cannot be read gets no answer.
  Status run(Transport& place, const Endpoints& ends);

private:
  std::vector<FingerprintRequest> requests_;
  std::vector<std::pair<std::optional<Digest>*, Wholeness*>> answers_;
};

/// The content of the file under a path's own name, where its size and time tell and no check has
/// cast doubt on it.
std::optional<Digest> known_content(const Store& store, const History& history, const Entry& copy);
/// Of versions that have content, by reading the ends of their stored copies.
Result<std::vector<Wholeness>> probe_stored(const Store& store,
                                            const std::vector<Version>& versions,
                                            const Cancel& cancel);
/// Otherwise: whether it has the size of one of the path's versions, so that reading it may tell.
bool may_be_a_version(const History& history, const Entry& copy);

struct PathInBackup {
  History history;
  std::optional<Entry> copy;  ///< Under its own name.
  std::optional<Digest> copy_digest;
};

/// Visits the wanted paths in order. A file that may be a version is read, unless its size and time
/// say which it is.
Status for_each_path(const Store& store, const Tree& plain,
                     const std::function<bool(const History&)>& wanted,
                     const std::function<void(const PathInBackup&)>& visit, const Endpoints& ends);

}  // namespace stage::backup
