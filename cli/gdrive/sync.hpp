#pragma once

#include "cli/gdrive/client.hpp"

namespace stage::cli::gdrive {

Status sync_upload(const Line& line, Client& client);
Status sync_download(const Line& line, Client& client);

}  // namespace stage::cli::gdrive
