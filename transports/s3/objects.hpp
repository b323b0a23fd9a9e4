#pragma once

#include "transports/s3/api.hpp"
#include "transports/s3/object.hpp"

namespace stage::s3 {

/// Part of a folder's listing, in the order of its keys.
struct Page {
  /// By what follows the folder in their keys, which for a folder ends with a slash. Its own marker
  /// is "". What is in a folder is not known, so it has no Object.
  std::vector<std::pair<std::string, std::optional<Object>>> items;
  /// If there is more: what it comes after.
  std::optional<std::string> next;
};

/// S3's calls for whole objects.
class Objects {
public:
  explicit Objects(Api& api) : api_(api) {}

  Result<Object> describe(const Key& key, const Cancel& cancel);
  /// Less than `size` only at its end. Fails as `changed` if it ends before `offset`.
  Result<std::pair<Object, std::string>> read(const Key& key, std::uint64_t offset,
                                              std::uint64_t size, const Cancel& cancel);
  /// `folder` ends with a slash, or is a bucket. Unless `is_deep`, a folder in it is one item.
  Result<Page> list(const Key& folder, const std::string& after, std::size_t most, bool is_deep,
                    const Cancel& cancel);
  Result<Listing> buckets(const Cancel& cancel);
  /// With `only_if_absent`, a server that heeds that fails it as `changed`.
  Result<Object> put(const Key& key, Entry entry, std::string_view content, bool only_if_absent,
                     const Cancel& cancel, std::function<void(std::uint64_t)> on_sent = {});
  Status remove(const Key& key, const Cancel& cancel);

private:
  Api& api_;
};

/// Fails as `changed` unless the key is free, or holds the content that is to be replaced.
Status confirm_spot(Objects& objects, const Key& key, const std::optional<Stamp>& replaces,
                    const Cancel& cancel);

Error no_such_object();

}  // namespace stage::s3
