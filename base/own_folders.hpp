#pragma once

#include <string>

// Where stage keeps its own files.
namespace stage {

std::string config_folder();
std::string state_folder();
std::string credentials_folder();

}  // namespace stage
