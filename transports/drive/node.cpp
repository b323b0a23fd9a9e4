#include "transports/drive/node.hpp"

#include <fmt/chrono.h>

#include <ctime>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "transports/http/url.hpp"

namespace stage::drive {
namespace {

constexpr std::string_view kGoogleTypes = "application/vnd.google-apps.";
constexpr int kFormatVersion = 1;

void read_content(const Json& file, Node& node) {
  Entry& entry = node.entry;
  node.md5 = lowercase(file.text("/md5Checksum"));
  node.sha256 = lowercase(file.text("/sha256Checksum"));
  entry.stamp.size = file.integer("/size").value_or(0);
  entry.stamp.token = parse_integer<std::uint64_t>(node.md5.substr(0, 16), 16).value_or(0);
  const std::string recorded = file.text("/properties/stage-md5");
  entry.altered = !recorded.empty() && recorded != node.md5;
  if (recorded.empty() || entry.altered || node.of_a_later_version) return;
  node.digest = Digest::parse(file.text("/properties/stage-xxh128"));
  if (file.text("/properties/stage-link").empty()) return;
  // A link's target is its content. The description repeats it, so that a listing needs no
  // download.
  std::string target = http::url_decoded(file.text("/description"));
  if (Digest::of(target) != node.digest) return;
  entry.kind = Kind::link;
  entry.target = std::move(target);
}

}  // namespace

Time parse_moment(const std::string& text) {
  std::tm parts{};
  return {::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) == nullptr ? 0 : ::timegm(&parts)};
}

std::string as_file_name(std::string_view name) {
  if (name.empty() || name == "." || name == "..")
    return name.empty() ? "␀" : name == "." ? "．" : "．．";
  std::string plain;
  for (const char c : name) plain += c == '/' ? "／" : c == '\0' ? "␀" : std::string(1, c);
  return plain;
}

Node Node::from(const Json& file) {
  Node node{.id = file.text("/id"),
            .parent = file.text("/parents/0"),
            .created = file.text("/createdTime"),
            .shortcut_to = file.text("/shortcutDetails/targetId"),
            .ours = !file.text("/properties/stage").empty(),
            .of_a_later_version = file.integer("/properties/stage") > kFormatVersion,
            .trashed = file.text("/trashed") == "true",
            .is_in_a_shared_drive = !file.text("/driveId").empty(),
            .may_trash_children = file.text("/capabilities/canTrashChildren") == "true"};
  Entry& entry = node.entry;
  entry.name = file.text("/name");
  if (!file.text("/properties/stage-escaped").empty()) entry.name = http::url_decoded(entry.name);
  node.renamed = !is_plain_name(entry.name);
  if (node.renamed) entry.name = as_file_name(entry.name);
  entry.stamp.mtime = parse_moment(file.text("/modifiedTime"));
  // Any value but that of own_user() stands for someone else. A shared drive's files have no owner.
  if (file.text("/ownedByMe") == "false") entry.owner = 0;

  const std::string type = file.text("/mimeType");
  if (type == kFolderType) {
    entry.kind = Kind::folder;
  } else if (type.starts_with(kGoogleTypes)) {
    entry.kind = Kind::special;
    entry.target = type.ends_with(".shortcut")
                       ? "a Drive shortcut"
                       : fmt::format("a Google {}, which has no bytes to copy",
                                     printable(type.substr(kGoogleTypes.size())));
  } else {
    read_content(file, node);
  }
  entry.mode = parse_integer<std::uint16_t>(file.text("/properties/stage-mode"), 8)
                   .value_or(entry.kind == Kind::folder ? 0755
                             : entry.kind == Kind::link ? 0777
                                                        : 0644) &
               07777;
  return node;
}

bool Node::comes_before(const Node& other) const {
  const auto rank = [](const Node& node) {
    return std::tuple(node.entry.kind != Kind::folder, node.entry.kind == Kind::special, !node.ours,
                      node.renamed, std::string_view(node.created), std::string_view(node.id));
  };
  return rank(*this) < rank(other);
}

Metadata Metadata::of_new(const std::string& parent, std::string_view name) {
  Metadata metadata;
  metadata.is_new_ = true;
  metadata.fields_.text("/parents/0", parent);
  metadata.set_property("stage", std::to_string(kFormatVersion));
  return metadata.name(name);
}

void Metadata::set_property(const std::string& key, const std::optional<std::string>& value) {
  if (value || !is_new_) fields_.text("/properties/" + key, value);
}

Metadata& Metadata::name(std::string_view name) {
  const bool escaped = !is_utf8(name);
  fields_.text("/name", escaped ? http::url_encoded(name) : std::string(name));
  set_property("stage-escaped", escaped ? std::optional("1") : std::nullopt);
  return *this;
}

Metadata& Metadata::for_a_copy(std::string_view name) {
  is_new_ = false;
  return this->name(name);
}

Metadata& Metadata::id(const std::string& id) {
  fields_.text("/id", id);
  return *this;
}

Metadata& Metadata::folder() {
  fields_.text("/mimeType", std::string(kFolderType));
  return *this;
}

Metadata& Metadata::mode(std::uint16_t mode) {
  set_property("stage-mode", fmt::format("{:o}", mode));
  return *this;
}

Metadata& Metadata::mtime(Time mtime) {
  const std::time_t seconds = kCapabilities.stored(mtime).seconds;
  fields_.text("/modifiedTime", fmt::format("{:%Y-%m-%dT%H:%M:%S}.000Z", fmt::gmtime(seconds)));
  return *this;
}

Metadata& Metadata::link(const std::optional<std::string>& target) {
  set_property("stage-link", target ? std::optional("1") : std::nullopt);
  set_property("stage-mode", std::nullopt);
  fields_.text("/description", http::url_encoded(target.value_or("")));
  return *this;
}

Metadata& Metadata::content(const std::string& md5, const std::optional<Digest>& digest) {
  set_property("stage", std::to_string(kFormatVersion));
  set_property("stage-md5", md5.empty() ? std::nullopt : std::optional(md5));
  set_property("stage-xxh128", digest ? std::optional(digest->hex()) : std::nullopt);
  return *this;
}

Metadata& Metadata::trashed() {
  fields_.flag("/trashed", true);
  return *this;
}

Metadata& Metadata::field(const std::string& name, const std::string& value) {
  if (!value.empty()) fields_.text('/' + name, value);
  return *this;
}

Error written_by_a_later_stage() {
  return {ErrorKind::usage, "a later version of stage wrote it", "upgrade stage"};
}

std::string query_text(std::string_view text) {
  std::string value = "'";
  for (const char c : text) {
    if (c == '\'' || c == '\\') value += '\\';
    value += c;
  }
  return value + "'";
}

}  // namespace stage::drive
