#pragma once

#include <string>

namespace stage {

/// rename() that fails with EEXIST if `to` is taken. Any other errno may mean that the file system
/// has no such call.
int rename_exclusively(const std::string& from, const std::string& to);

}  // namespace stage
