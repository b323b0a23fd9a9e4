#pragma once

#include <string>
#include <vector>

#include "base/cancel.hpp"

namespace stage::cli {

/// Runs one command line, and gives its exit code.
int run_app(const std::string& program, std::vector<std::string> words, const Cancel& interrupted);

}  // namespace stage::cli
