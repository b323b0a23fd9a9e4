#pragma once

#include <vector>

#include "transports/transport.hpp"

namespace stage {

constexpr std::uint16_t kSetgid = 02000;

/// Whether a folder with this mode is a project's: setgid, and writable by its group.
constexpr bool is_shared_folder(std::uint16_t mode) { return (mode & 02020) == 02020; }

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
