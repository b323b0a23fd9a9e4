#include "base/own_folders.hpp"

#include "base/machine.hpp"
#include "base/paths.hpp"

namespace stage {

std::string config_folder() { return join_path(xdg_folder("XDG_CONFIG_HOME", ".config"), "stage"); }

std::string credentials_folder() { return join_path(config_folder(), "credentials"); }

std::string state_folder() {
  return join_path(xdg_folder("XDG_STATE_HOME", ".local/state"), "stage");
}

}  // namespace stage
