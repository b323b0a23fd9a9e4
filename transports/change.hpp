#pragma once

#include "transports/evidence.hpp"

namespace stage {

/// One operation on a name. None follows a link in the last place. Those that can destroy a file
/// are made from Evidence.
class Change {
public:
  enum class Op : std::uint8_t {
    inspect,
    make_folder,
    make_link,
    set_metadata,
    remove,
    hard_link,
    link_in_place,
    rename,
    remove_folder,
    rename_over,
  };

  /// `not_found` means confirmed absent.
  static Change inspect(std::string path);
  /// Fine if a folder is there. The umask may narrow `mode`.
  static Change make_folder(std::string path);
  /// A symbolic link with the text `target`. It replaces a file by way of `temporary`.
  static Change make_link(std::string path, std::string target, std::string temporary,
                          std::optional<Evidence> replaces = {});
  /// Makes `path` a hard link to `target`. It replaces a file by way of `temporary`.
  static Change link_in_place(std::string path, std::string target, std::string temporary,
                              std::optional<Evidence> replaces = {});
  static Change set_metadata(std::string path, Entry seen, std::optional<std::uint16_t> mode,
                             std::optional<Time> mtime = {});
  /// A file or link.
  static Change remove(const Evidence& file);
  /// Gives it a second name, which must be free. Not every place can. One that makes a copy for it
  /// checks `seen`.
  static Change hard_link(std::string path, std::string new_name, std::optional<Entry> seen = {});
  /// `new_name` must be free.
  static Change rename(std::string path, std::string new_name, std::optional<Entry> seen = {});
  /// Gives `temporary` the file's name in one step. Not every place can.
  static Change rename_over(std::string temporary, const Evidence& file);
  /// Only an empty one goes. Fails as `guard` if it only looks empty to us.
  static Change remove_folder(std::string path);

  [[nodiscard]] std::optional<Stamp> expected_stamp() const;
  [[nodiscard]] bool finds_as_expected(const Entry& now) const;

  const Op op;
  const std::string path;
  /// As it was seen. If a file or link no longer has this stamp, the change fails as `changed`.
  const std::optional<Entry> expected;
  const std::string target;
  std::optional<std::uint16_t> mode;
  std::optional<Time> mtime;
  std::string temporary;
  std::optional<Evidence> replaces;
  /// Another run may be making this folder too, and both must get the same.
  bool exclusive = false;
  /// A file that stage wrote is removed without going to a trash.
  bool permanent = false;

private:
  Change(Op its_op, std::string its_path, std::optional<Entry> seen = {},
         std::string its_target = {});
  static Change link(Op op, std::string path, std::string target, std::string temporary,
                     std::optional<Evidence> replaces);
};

}  // namespace stage
