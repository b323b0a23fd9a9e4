#pragma once

#include "cli/gdrive/client.hpp"

namespace stage::cli::gdrive {

Status list_revisions(const Line& line, Client& client);
Status download_revision(const Line& line, Client& client);
Status erase_revision(const Line& line, Client& client);

}  // namespace stage::cli::gdrive
