#pragma once

#include "cli/gdrive/client.hpp"

namespace stage::cli::gdrive {

Status download(const Line& line, Client& client);
Status download_matches(const Line& line, Client& client);

}  // namespace stage::cli::gdrive
