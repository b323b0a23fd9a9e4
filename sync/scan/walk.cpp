#include "sync/scan/walk.hpp"

#include <future>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {

class Walk::Sink final : public ListSink {
public:
  Sink(Walk& walk, std::size_t side) : walk_(walk), side_(side) {}

  void on_seen(std::size_t count) override {
    walk_.observer_.on_examined(count);
    walk_.sides_[side_]->expect_work(seen_ += count, 0);
  }
  void on_bad_name(const std::string& folder, const std::string& name) override {
    walk_.observer_.on_problem(
        {Problem::What::failed,
         name,
         {ErrorKind::failed,
          "the server lists this in " + printable(folder) + ", but no file can have such a name"}});
  }
  void on_renamed(const std::string& path) override {
    walk_.observer_.on_note(printable(path) + " stands for a name that no file can have");
  }
  void on_hidden(const std::string& path, const Error& why) override {
    if (const std::lock_guard lock(walk_.hidden_mutex_); side_ == 0)
      walk_.hidden_.emplace(path, why);
    const bool is_left_uncopied = side_ == 0 && walk_.first_is_copied_;
    walk_.observer_.on_problem({is_left_uncopied ? Problem::What::failed : Problem::What::skipped,
                                path, why, false, true});
  }
  void on_part(JobId job, Listing part) override {
    const std::size_t weight = part.size();
    walk_.arrivals_.push({job, side_, std::move(part), true}, weight);
  }
  void on_listed(JobId job, Result<Listing> listing) override {
    const std::size_t weight = listing ? listing->size() + 1 : 1;
    walk_.arrivals_.push({job, side_, std::move(listing)}, weight);
  }

private:
  Walk& walk_;
  std::size_t side_;
  std::atomic<std::uint64_t> seen_ = 0;
};

Walk::Walk(Transport& first, Transport* second, bool follow_links, Observer& observer)
    : sides_{&first, second}, follow_links_(follow_links), observer_(observer) {}

void Walk::add(const std::optional<std::string>& first, const std::optional<std::string>& second,
               Visitor visitor) {
  const JobId job = next_job_++;
  const Pending& added = pending_.emplace(job, Pending{std::move(visitor)}).first->second;
  if (first) ask(job, 0, *first);
  if (second) ask(job, 1, *second);
  if (added.awaited == 0) ready_.push_back(job);
}

void Walk::add_in_parts(const std::string& path, std::function<Status(Listing)> on_part,
                        std::function<Status(Result<Listing>)> visitor) {
  const auto visit = [visitor = std::move(visitor)](Result<Listing> rest, const Result<Listing>&) {
    return visitor(std::move(rest));
  };
  pending_.emplace(next_job_, Pending{visit, std::move(on_part), 1});
  requests_[0].push({next_job_++, path, follow_links_, true, looks_closely_, shortcuts_[0]});
}

std::optional<Error> Walk::why_partial(std::string_view path) const {
  const std::lock_guard lock(hidden_mutex_);
  for (; !hidden_.empty(); path = parent_of(path)) {
    if (const auto found = hidden_.find(path); found != hidden_.end()) return found->second;
    if (path == parent_of(path)) break;
  }
  return std::nullopt;
}

void Walk::ask(JobId job, std::size_t side, const std::string& path) {
  Pending& pending = pending_.at(job);
  const auto expected = expected_.extract({side, path});
  Early* early = expected ? &early_.at(expected.mapped()) : nullptr;
  if (early != nullptr && early->listing) {
    pending.listings[side] = std::move(*early->listing);
    return;
  }
  ++pending.awaited;
  if (early != nullptr) early->wanted_by = job;
  if (early == nullptr) request(job, side, path);
}

void Walk::request(JobId job, std::size_t side, const std::string& path) {
  requests_[side].push({.job = job,
                        .path = path,
                        .follow_links = side == 0 && follow_links_,
                        .is_a_source = side == 0 && looks_closely_,
                        .shortcuts = shortcuts_[side]});
}

void Walk::expect(std::size_t side, const std::string& path) {
  const JobId job = next_job_++;
  expected_.emplace(std::pair(side, path), job);
  early_.try_emplace(job);
  request(job, side, path);
}

Status Walk::run(const Cancel& cancel) {
  Cancel stop(&cancel);
  std::vector<std::future<Status>> listers;
  for (std::size_t side = 0; side < sides_.size() && sides_[side] != nullptr; ++side) {
    listers.push_back(std::async(std::launch::async, [this, side, &stop] {
      Sink sink(*this, side);
      Status status = sides_[side]->list(requests_[side], sink, stop);
      if (!status) stop.request();
      return status;
    }));
  }
  Status status = visit_all(stop);
  if (!status) stop.request();
  arrivals_.close();
  for (Queue<ListRequest>& requests : requests_) requests.close();
  for (auto& lister : listers) status = first_cause(status, lister.get());
  return status;
}

Status Walk::visit_all(const Cancel& cancel) {
  while (!pending_.empty()) {
    JobId job = 0;
    if (!ready_.empty()) {
      job = ready_.back();
      ready_.pop_back();
    } else {
      auto arrival = arrivals_.pop(cancel);
      if (!arrival) return cancelled_error();
      job = arrival->job;
      if (arrival->is_part) {
        STAGE_TRY(pending_.at(job).on_part(std::move(*arrival->listing)));
        continue;
      }
      if (const auto early = early_.find(job); early != early_.end()) {
        if (!early->second.wanted_by) {
          early->second.listing = std::move(arrival->listing);
          continue;
        }
        job = *early->second.wanted_by;
      }
      Pending& waiting = pending_.at(job);
      waiting.listings[arrival->side] = std::move(arrival->listing);
      if (--waiting.awaited > 0) continue;
    }
    Pending ready = std::move(pending_.extract(job).mapped());
    STAGE_TRY(ready.visitor(std::move(ready.listings[0]), std::move(ready.listings[1])));
  }
  return {};
}

Error cannot_look_at(const Entry& unseen) {
  return {ErrorKind::failed, "it is there, but cannot be read: " + unseen.target,
          "a part of the file system may be down; rerun when it is back"};
}

Result<Result<Listing>> list_folder(Transport& place, const std::string& path,
                                    const Cancel& cancel) {
  Observer silent;
  Walk walk(place, nullptr, false, silent);
  Result<Listing> found = Listing();
  walk.add(path, std::nullopt, [&](Result<Listing> listing, const Result<Listing>&) {
    found = std::move(listing);
    return Status{};
  });
  STAGE_TRY(walk.run(cancel));
  return found;
}

}  // namespace stage
