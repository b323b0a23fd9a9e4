#pragma once

#include "cli/session.hpp"

namespace stage::cli::gdrive {

/// A command line that is meant for gdrive's commands.
struct SplitLine {
  std::vector<std::string> own_flags;  ///< stage's, which stand before the word `drive`.
  std::vector<std::string> words;      ///< In gdrive's grammar.
};

/// Empty unless `program` is a link named gdrive, or the command in `words` is `drive`.
std::optional<SplitLine> recognise(const std::string& program,
                                   const std::vector<std::string>& words);

/// How `stage drive` appears in the help.
Syntax drive_syntax();

/// Gives the exit code: 1 for any failure, as gdrive did.
int run_gdrive(const SplitLine& line, Session& session);

}  // namespace stage::cli::gdrive
