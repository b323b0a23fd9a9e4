#pragma once

#include <mutex>

#include "sync/packs/item.hpp"
#include "sync/state/record.hpp"

namespace stage::backup {

/// Where some content may lie.
struct Location {
  std::string path;
  std::uint64_t offset = 0;

  auto fields() { return std::tie(path, offset); }
};

struct ArchivedItem {
  Item item;
  /// In the order to try them.
  std::vector<Location> locations;

  auto fields() { return std::tie(item, locations); }
};

/// Stored items shown as a read-only tree under "/", so that restoring and unpacking are ordinary
/// runs of the engine. Content is checked against its digest as it is read. A bad copy fails as
/// `changed` while there is another to try, and otherwise as `damaged`.
class Archive final : public Transport {
public:
  /// Missing folders are implied. What lies below a file or link is left out of listings.
  Archive(Transport& place, std::string name, ByName<ArchivedItem> items = {});

  [[nodiscard]] Resolved root() const;
  /// Adds one particular copy of an item, and gives the path under which get() finds it.
  std::string add_copy(const Item& item, Location location);
  /// The same for all of its copies.
  std::string add(ArchivedItem item);
  /// Files are then read in the order in which they are asked for, and not in that of their places.
  void keep_order() { keeps_order_ = true; }

  [[nodiscard]] std::string identity() const override {
    return "archive " + place_.identity() + ' ' + name_;
  }
  [[nodiscard]] Capabilities capabilities() const override {
    return {.local = place_.capabilities().local};
  }
  Result<std::vector<Result<Resolved>>> resolve(const std::vector<std::string>& paths,
                                                const Cancel& cancel) override;
  Status list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) override;
  Status get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) override;
  Status put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) override;
  Status apply(const std::vector<Change>& changes, const ChangeSink& sink,
               const Cancel& cancel) override;
  [[nodiscard]] std::optional<Digest> digest_of(const std::string& path) const override;
  void expect_work(std::uint64_t files, std::uint64_t bytes) override {
    place_.expect_work(files, bytes);
  }
  Status reconnect(const Cancel& cancel) override { return place_.reconnect(cancel); }

  static Entry entry_for(const Item& item);

private:
  Transport& place_;
  std::string name_;
  std::mutex mutex_;
  ByName<ArchivedItem> items_;
  bool keeps_order_ = false;
};

/// Up to `length` bytes from the start of one stored file.
Result<std::string> read_stored(Transport& place, const ArchivedItem& file, std::size_t length,
                                const Cancel& cancel);

}  // namespace stage::backup
