#pragma once

#include <vector>

#include "transports/transport.hpp"

namespace stage {

constexpr std::uint16_t kSetgid = 02000;

/// Whether a folder with this mode is a project's: setgid, and writable by its group.
constexpr bool is_shared_folder(std::uint16_t mode) { return (mode & 02020) == 02020; }

/// Whether the group has a right that others lack, which it may only seem to have under an ACL.
constexpr bool favours_the_group(std::uint16_t mode) { return ((mode >> 3) & ~mode & 07) != 0; }

/// A file's `mode`, without the rights that a folder above it keeps anyone from using.
constexpr std::uint16_t seen_through(std::uint16_t folder, std::uint16_t mode) {
  if ((folder & 0001) != 0) return mode;
  return mode & ((folder & 0010) != 0 ? 07770 : 07700);
}

/// The most that a tar may allow if it holds a file of this mode.
constexpr std::uint16_t widest_mode_around(std::uint16_t mode) {
  return (mode & 0004) != 0 ? 0664 : 0600 | (mode & 0040);
}

/// For a copy that has the mode `present`, whose usual mode goes from `before` to `now`. What a
/// chmod there has changed stays.
std::uint16_t mode_after_change(std::uint16_t present, std::uint16_t before, std::uint16_t now);

/// `wanted`, but with nothing new for the group or for others, if `present` keeps them out.
std::uint16_t without_opening(std::uint16_t wanted, std::uint16_t present);

/// Works out a copy's permission bits.
class ModeRules {
public:
  /// The syntax of --chmod: "D755,F644", "g+rX,o-rwx".
  static Result<ModeRules> parse(std::string_view text);

  [[nodiscard]] bool given() const { return !clauses_.empty(); }
  /// `shared` says that the copy goes into a project's folder.
  [[nodiscard]] std::uint16_t mode_for(const Entry& source, bool shared) const;

private:
  struct Clause {
    bool files = true;
    bool folders = true;
    unsigned clear = 0;
    unsigned set = 0;
    unsigned set_if_searchable = 0;  ///< For X.
    unsigned clear_if_searchable = 0;
  };

  static bool parse_clause(std::string_view text, std::vector<Clause>& clauses);

  std::vector<Clause> clauses_;
};

}  // namespace stage
