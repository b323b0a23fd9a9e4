#pragma once

#include "cli/gdrive/client.hpp"

namespace stage::cli::gdrive {

Status list(const Line& line, Client& client);
Status info(const Line& line, Client& client);
Status make_directory(const Line& line, Client& client);
Status erase(const Line& line, Client& client);

}  // namespace stage::cli::gdrive
