#pragma once

#include "cli/transfer/transfer.hpp"

namespace stage::cli {

/// Where the transfer was of one file onto another: the lines that it would change, as diff -u
/// shows them, and safe to print.
Result<std::vector<std::string>> changed_lines(const Transfer& transfer, const Cancel& cancel);

}  // namespace stage::cli
