#pragma once

#include <array>
#include <mutex>
#include <unordered_map>

#include "sync/events.hpp"
#include "transports/transport.hpp"

namespace stage {

/// A guess for expect_work(), before a tree has been listed.
constexpr std::uint64_t kFilesInATree = 100;

/// Lists folders on one or two sides at once, in step: a folder is visited when both of its
/// listings are in, and the visitor says which folders come next.
class Walk {
public:
  /// A side that was not asked for has an empty listing.
  using Visitor = std::function<Status(Result<Listing> first, Result<Listing> second)>;

  /// `second` may be null. Links are followed on the first side only.
  Walk(Transport& first, Transport* second, bool follow_links, Observer& observer);

  /// Call before run(), or from a visitor.
  void add(const std::optional<std::string>& first, const std::optional<std::string>& second,
           Visitor visitor);

  /// For one side alone. `on_part` gets the names of a long listing, all but those that `visitor`
  /// then gets. If that is an error, they were not all.
  void add_in_parts(const std::string& path, std::function<Status(Listing)> on_part,
                    std::function<Status(Result<Listing>)> visitor);

  /// Starts listing a folder that add() is likely to ask for, without waiting for those above it.
  void expect(std::size_t side, const std::string& path);

  /// Lists the first side as a source: its entries may be unseen.
  void look_closely() { looks_closely_ = true; }
  /// The same, and what that side hides from its listings counts as a failure.
  void first_side_is_copied() { looks_closely_ = first_is_copied_ = true; }
  void allow(std::size_t side, ListShortcuts shortcuts) { shortcuts_[side] = std::move(shortcuts); }
  /// For a folder of the first side that has been listed: why it may hold more than was shown.
  std::optional<Error> why_partial(std::string_view path) const;

  /// Runs the visitors on this thread, until none is left or one fails.
  Status run(const Cancel& cancel);

private:
  struct Arrival {
    JobId job;
    std::size_t side;
    Result<Listing> listing;
    bool is_part = false;
  };
  struct Pending {
    Visitor visitor;
    std::function<Status(Listing)> on_part;
    int awaited = 0;
    std::array<Result<Listing>, 2> listings{Listing(), Listing()};
  };
  /// A listing that was started by expect().
  struct Early {
    std::optional<Result<Listing>> listing;
    std::optional<JobId> wanted_by;
  };
  class Sink;

  void ask(JobId job, std::size_t side, const std::string& path);
  void request(JobId job, std::size_t side, const std::string& path);
  Status visit_all(const Cancel& cancel);

  std::array<Transport*, 2> sides_;
  bool follow_links_;
  std::array<ListShortcuts, 2> shortcuts_;
  bool looks_closely_ = false;
  bool first_is_copied_ = false;
  mutable std::mutex hidden_mutex_;
  std::map<std::string, Error, std::less<>> hidden_;
  Observer& observer_;
  std::array<Queue<ListRequest>, 2> requests_;
  Queue<Arrival> arrivals_{100'000};
  std::unordered_map<JobId, Pending> pending_;
  std::map<std::pair<std::size_t, std::string>, JobId> expected_;
  std::unordered_map<JobId, Early> early_;
  std::vector<JobId> ready_;
  JobId next_job_ = 0;
};

Error cannot_look_at(const Entry& unseen);

/// One folder alone. The outer failure is the walk's, and the inner one the folder's own.
Result<Result<Listing>> list_folder(Transport& place, const std::string& path,
                                    const Cancel& cancel);

}  // namespace stage
