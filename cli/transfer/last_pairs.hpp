#pragma once

#include "cli/transfer/transfer.hpp"

// What a bare `stage push` or `stage pull` repeats. docs/formats.md has the format.
namespace stage::cli {

struct LastPair {
  std::string command;
  std::string typed_in;
  std::vector<std::string> folders;  ///< The local ones that it belongs to.
  std::vector<std::string> settings;
  std::vector<std::string> filters;  ///< These hold for the other direction too.
  std::vector<std::string> flags;
  std::vector<std::string> operands;
  bool is_reversible = false;  ///< It is one folder and its plain copy.
  std::string file;

  /// The line without its command.
  [[nodiscard]] std::vector<std::string> words() const;
};

/// Keeps no flag that destroys. If it cannot be kept, that costs only the shortcut.
void remember_pair(const std::string& command, const Transfer& transfer, TransferFlags& flags,
                   const CommonFlags& common);

/// The pairs that `command` may mean in the current folder.
Result<std::vector<LastPair>> pairs_for(const std::string& command);

}  // namespace stage::cli
