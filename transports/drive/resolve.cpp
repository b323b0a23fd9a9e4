#include "transports/drive/resolve.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/drive/list.hpp"
#include "transports/drive/typed_path.hpp"

namespace stage::drive {

Result<Resolved> resolve_path(Drive& drive, const std::string& path, const Cancel& cancel) {
  std::vector<std::string> names;
  for (const std::string_view name : split(path, '/')) {
    if (name == "..")
      return Error{ErrorKind::usage, "a path on Drive cannot have .. in it",
                   "write it from the top"};
    if (!name.empty() && name != ".") names.emplace_back(name);
  }
  STAGE_ASSIGN(const TypedPath found, follow(drive, names, cancel));
  const std::vector<Node>& chain = found.chain;
  if (!found.other_ids.empty()) {
    const std::string so_far =
        fmt::format("/{}", fmt::join(std::span(names).first(chain.size()), "/"));
    const Error namesakes = about_namesakes(chain.back().id, found.other_ids);
    drive.items.api().note(namesakes.within(printable(so_far)).sentence());
  }
  STAGE_ASSIGN(const Node root, drive.folders.find("/", cancel));
  Resolved resolved{"/", root.entry, "/", root.entry};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (resolved.entry) {
      if (resolved.entry->kind != Kind::folder)
        return Error{ErrorKind::usage, printable(names[i - 1]) + " is not a folder"};
      resolved.ancestor = resolved.path;
      resolved.ancestor_entry = *resolved.entry;
    }
    resolved.path = join_path(resolved.path, names[i]);
    resolved.entry = i < chain.size() ? std::optional(chain[i].entry) : std::nullopt;
    if (resolved.entry) resolved.entry->name = names[i];
  }
  if (!resolved.entry && !drive.items.api().credentials().sees_everything()) {
    resolved.may_be_hidden =
        "under the drive.file scope stage sees only what it made itself, not what was made in a "
        "browser or by another app; stage login --full-access shows it everything";
  }
  return resolved;
}

}  // namespace stage::drive
