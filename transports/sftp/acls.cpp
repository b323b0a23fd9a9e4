#include "transports/sftp/acls.hpp"

#include <unordered_map>

#include "base/text.hpp"
#include "transports/sftp/command.hpp"

namespace stage::sftp {
namespace {

/// Files without an ACL print nothing, and there may be a million of them.
constexpr Millis kAclPatience = 30min;

/// getfacl writes a backslash twice, and other awkward bytes as \ooo.
std::string unescaped_name(std::string_view text) {
  std::string name;
  while (!text.empty()) {
    const auto octal =
        text[0] == '\\' ? parse_integer<unsigned char>(text.substr(1, 3), 8) : std::nullopt;
    name += octal ? static_cast<char>(*octal) : text[0];
    const std::size_t length = octal ? 4 : text.starts_with("\\\\") ? 2 : 1;
    text.remove_prefix(std::min(length, text.size()));
  }
  return name;
}

/// The group's bits that "r-x" lacks.
std::uint16_t bits_lacking(std::string_view rights) {
  return (contains(rights, "r") ? 0 : 0040) | (contains(rights, "w") ? 0 : 0020) |
         (contains(rights, "x") ? 0 : 0010);
}

}  // namespace

// Names travel on stdin, ended by NUL, so no shell ever reads one.
std::optional<std::vector<std::uint16_t>> read_acl_masks(Session& session,
                                                         const std::vector<std::string>& paths,
                                                         const Cancel& cancel) {
  if (!session.tuning().shell) return std::nullopt;
  std::unordered_map<std::string_view, std::size_t> indexes;
  std::string names;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    indexes.emplace(paths[i], i);
    names += paths[i] + '\0';
  }
  Command getfacl(session,
                  "sh -c 'echo; getfacl --version && exec xargs -0 getfacl -anpsE -- 2>/dev/null'",
                  std::move(names));

  constexpr std::string_view kFile = "# file: ";
  constexpr std::string_view kGroup = "group::";
  std::vector<std::uint16_t> masks(paths.size());
  bool works = false;
  auto file = indexes.end();
  while (const auto line = getfacl.next_line(works ? kAclPatience : session.timeout(), cancel)) {
    works |= line->starts_with("getfacl ");
    if (line->starts_with(kFile)) file = indexes.find(unescaped_name(line->substr(kFile.size())));
    if (line->starts_with(kGroup) && file != indexes.end())
      masks[file->second] = bits_lacking(line->substr(kGroup.size()));
  }
  return works ? std::optional(std::move(masks)) : std::nullopt;
}

}  // namespace stage::sftp
