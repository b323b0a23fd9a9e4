#pragma once

#include "base/json.hpp"
#include "transports/transport.hpp"

// How a file, folder or link is kept on Drive. See docs/formats.md.
namespace stage::drive {

constexpr Capabilities kCapabilities{.whole_seconds = true,
                                     .earliest = 0,
                                     .latest = 253'402'300'799,
                                     .writes_per_second = 3,
                                     .has_trash = true,
                                     .reports_quota = true,
                                     .copies = true,
                                     .keeps_listings = true,
                                     .renames_over = false,
                                     .modes_protect = false,
                                     .times_folders = false};

constexpr std::string_view kFolderType = "application/vnd.google-apps.folder";

constexpr const char* kNodeFields =
    "id,name,mimeType,size,createdTime,modifiedTime,md5Checksum,sha256Checksum,description,"
    "properties,trashed,ownedByMe,driveId,shortcutDetails/targetId";

/// One item on Drive.
struct Node {
  std::string id;
  std::string parent;  ///< Only where it was asked for.
  Entry entry;
  std::string created;
  std::string md5;
  std::string sha256;
  /// As recorded at the upload, if the content is still that.
  std::optional<Digest> digest;
  std::string shortcut_to;
  bool ours = false;
  bool of_a_later_version = false;
  bool trashed = false;
  bool is_in_a_shared_drive = false;
  bool may_trash_children = false;  ///< For a folder in a shared drive. Only from Items::get().
  bool is_unlisted = false;         ///< Its folder's listing does not show it yet.
  bool renamed = false;  ///< Its name on Drive is not a valid file name, and was changed.

  static Node from(const Json& file);
  /// Among items of one name, the first counts.
  [[nodiscard]] bool comes_before(const Node& other) const;
};

/// What a request sets on an item.
class Metadata {
public:
  static Metadata of_new(const std::string& parent, std::string_view name);

  Metadata& id(const std::string& id);
  Metadata& name(std::string_view name);
  /// A copy inherits properties, so those that it must not have are cleared.
  Metadata& for_a_copy(std::string_view name);
  Metadata& folder();
  Metadata& mode(std::uint16_t mode);
  Metadata& mtime(Time mtime);
  /// Without a target: it is a link no longer.
  Metadata& link(const std::optional<std::string>& target);
  /// An empty `md5` clears the record.
  Metadata& content(const std::string& md5, const std::optional<Digest>& digest);
  Metadata& trashed();
  /// Any other, as "description" or "appProperties/key". An empty value sets nothing.
  Metadata& field(const std::string& name, const std::string& value);

  [[nodiscard]] std::string parent() const { return fields_.text("/parents/0"); }
  [[nodiscard]] std::string dump() const { return fields_.compact(); }

private:
  void set_property(const std::string& key, const std::optional<std::string>& value);

  Json fields_;
  bool is_new_ = false;
};

/// Drive's times are in UTC.
Time parse_moment(const std::string& text);
/// With look-alikes for what no file system takes.
std::string as_file_name(std::string_view name);

Error written_by_a_later_stage();

/// A value in a search query.
std::string query_text(std::string_view text);
inline std::string in_folder(const std::string& id) { return query_text(id) + " in parents"; }

}  // namespace stage::drive
