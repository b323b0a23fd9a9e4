#pragma once

#include "transports/drive/api.hpp"
#include "transports/drive/node.hpp"
#include "transports/drive/recent_writes.hpp"

namespace stage::drive {

/// Drive's REST calls, on items by id. Each is safe to repeat, and so survives a lost reply.
class Items {
public:
  /// Without `shared_drive`, the account's own.
  Items(Api& api, std::string shared_drive, RecentWrites& recent)
      : api_(api), shared_drive_(std::move(shared_drive)), recent_(recent) {}

  [[nodiscard]] Api& api() const { return api_; }
  [[nodiscard]] std::string root_id() const {
    return shared_drive_.empty() ? "root" : shared_drive_;
  }

  Result<Node> get(const std::string& id, const Cancel& cancel);
  /// Fails as `guard` if our role in a shared drive does not let us remove what is in the folder.
  Status check_right_to_remove_in(const std::string& folder, const Cancel& cancel);

  struct Search {
    std::string query;  ///< The trash is left out besides.
    bool with_parents = false;
    bool first_page_only = false;
  };
  Result<std::vector<Node>> search(const Search& search, const Cancel& cancel);

  /// For an item that is about to be made in `folder`, where later runs will then look for it.
  Result<std::string> new_id_in(const std::string& folder, const Cancel& cancel);
  Result<std::string> new_id(const Cancel& cancel);
  /// After a failure to make an item: whether nothing has its id, so that another may be tried.
  /// The ids fetched ahead are dropped, as they may have expired too.
  bool id_stayed_unused(const std::string& id, const Cancel& cancel);
  /// With an id made beforehand, so that a repeat cannot make a second item. A folder has no
  /// content.
  Result<Node> create(Metadata metadata, std::optional<std::string_view> content,
                      const Cancel& cancel);
  Result<Node> copy(const std::string& original, Metadata metadata, const Cancel& cancel);
  /// Makes a Google document from `content` of the media type `type`.
  Result<Node> convert(const std::string& parent, Metadata metadata, const std::string& type,
                       std::string_view content, const Cancel& cancel);
  Result<Node> update(const std::string& id, const Metadata& metadata,
                      std::optional<std::string_view> content, const Cancel& cancel);
  Result<Node> move(const Node& node, const std::string& folder, const Metadata& metadata,
                    const Cancel& cancel);
  Status trash(const std::string& id, const Cancel& cancel);
  /// For good, or else into the trash where a shared drive allows no more.
  Status erase(const std::string& id, const Cancel& cancel);

  /// Gives the address for its chunks. `size` lets Drive refuse at once what cannot fit.
  Result<std::string> start_upload(const std::string& replaced_id, const Metadata& metadata,
                                   std::optional<std::uint64_t> size, const Cancel& cancel);
  /// Fails as `changed` if the file ends sooner.
  Result<std::string> read(const std::string& id, std::uint64_t offset, std::uint64_t size,
                           const Cancel& cancel);
  Result<std::string> read_from(const std::string& url, std::uint64_t offset, std::uint64_t size,
                                const Cancel& cancel);

private:
  Result<Node> write(const char* method, const std::string& id, const Metadata& metadata,
                     std::optional<std::string_view> content, http::Parameters parameters,
                     const Cancel& cancel);

  Api& api_;
  const std::string shared_drive_;
  RecentWrites& recent_;
  std::mutex ids_mutex_;
  std::vector<std::string> ids_;
  Steady::time_point ids_made_;
};

inline const std::pair<std::string, std::string> kAllDrives{"supportsAllDrives", "true"};

std::string api_url(std::string_view path, const http::Parameters& parameters);
/// What is used includes the account's mail and photos.
Result<AccountQuota> account_quota(Api& api, const Cancel& cancel);
Error unreadable_reply();
Error may_not_remove();

/// The item that a reply describes.
Result<Node> node_in(const http::Response& response);

}  // namespace stage::drive
