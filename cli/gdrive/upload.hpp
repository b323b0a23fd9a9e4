#pragma once

#include "cli/gdrive/client.hpp"

namespace stage::cli::gdrive {

Status upload(const Line& line, Client& client);
Status upload_input(const Line& line, Client& client);
Status update(const Line& line, Client& client);

}  // namespace stage::cli::gdrive
