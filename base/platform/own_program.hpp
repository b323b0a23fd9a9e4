#pragma once

#include <string>

namespace stage {

/// The real path of the running program. Empty if the system does not say.
std::string own_program();

}  // namespace stage
