#pragma once

#include <future>

#include "serve/replies.hpp"

namespace stage::serve {

/// Lists folders on a few threads, and sends each in parts as it is read.
class Listings final : private ListSink {
public:
  explicit Listings(Streams& streams);
  ~Listings() override;

  void ask(RequestId id, sftp::helper::FolderToList folder);

private:
  void on_bad_name(const std::string& /*folder*/, const std::string& /*name*/) override {}
  void on_part(JobId job, Listing part) override { send(job, std::move(part), false); }
  void on_listed(JobId job, Result<Listing> listing) override;
  void send(JobId job, Listing entries, bool is_last);

  Streams& streams_;
  Cancel stop_;
  Queue<ListRequest> folders_;
  std::future<Status> listing_;
};

}  // namespace stage::serve
