#include "serve/listings.hpp"

#include "transports/local/list.hpp"

namespace stage::serve {
namespace {

constexpr std::size_t kPartBytes = 512 * kKiB;
constexpr std::size_t kBytesBesideAName = 100;

// A job's number is its stream's ticket, with one more bit.
constexpr JobId kOfASource = JobId{1} << 32;

}  // namespace

Listings::Listings(Streams& streams) : streams_(streams) {}

Listings::~Listings() {
  stop_.request();
  folders_.close();
  if (listing_.valid()) listing_.wait();
}

void Listings::ask(RequestId id, sftp::helper::FolderToList folder) {
  if (!listing_.valid())
    listing_ = std::async(std::launch::async,
                          [this] { return local::list_folders(folders_, *this, stop_); });
  folders_.push({.job = streams_.open(id) | (folder.is_a_source ? kOfASource : 0),
                 .path = std::move(folder.path),
                 .follow_links = folder.follow_links,
                 .in_parts = true,
                 .is_a_source = folder.is_a_source});
}

void Listings::on_listed(JobId job, Result<Listing> listing) {
  if (listing) return send(job, std::move(*listing), true);
  streams_.add(static_cast<Streams::Ticket>(job),
               sftp::helper::pack(sftp::helper::ListPart{listing.error()}), true);
}

void Listings::send(JobId job, Listing entries, bool is_last) {
  const auto ticket = static_cast<Streams::Ticket>(job);
  sftp::helper::ListPart part;
  part.entries.reserve(entries.size());
  std::size_t bytes = 0;
  for (Entry& entry : entries) {
    if (bytes >= kPartBytes) {
      streams_.add(ticket, sftp::helper::pack(part), false);
      part.entries.clear();
      bytes = 0;
    }
    // Only a source's stamps are recorded so finely. Our own writes would move a copy's.
    if ((job & kOfASource) == 0) entry.stamp.token = 0;
    bytes += kBytesBesideAName + entry.name.size() + entry.target.size();
    part.entries.push_back(std::move(entry));
  }
  streams_.add(ticket, sftp::helper::pack(part), is_last);
}

}  // namespace stage::serve
