#pragma once

#include "cli/syntax/help.hpp"

namespace stage::cli {

/// Every command, in the order of the help.
std::vector<std::unique_ptr<Command>> all_commands();

/// Theirs, and that of `drive`, which has an entry point of its own. The flags have no targets.
std::vector<Syntax> all_syntaxes();

/// The names of all those, by task.
std::vector<Task> all_tasks();

}  // namespace stage::cli
