#pragma once

#include "cli/output/report.hpp"
#include "sync/sync.hpp"

namespace stage::cli {

/// The closing lines of a push, pull, diff or verify.
void print_summary(Console& console, const Tally& tally, const SyncOptions& options, bool finished);

/// "; 3 unchanged, 1 failed", without the parts that are zero.
std::string nonzero_counts(std::initializer_list<std::pair<std::uint64_t, const char*>> counts);

/// "12 files (3.4 MiB)".
std::string files_and_bytes(std::uint64_t files, std::uint64_t bytes);

}  // namespace stage::cli
