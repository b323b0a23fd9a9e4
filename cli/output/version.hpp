#pragma once

#include <string>

namespace stage::cli {

/// "stage VERSION", and then a line for each library: as loaded, or as compiled in.
std::string version_report();

}  // namespace stage::cli
