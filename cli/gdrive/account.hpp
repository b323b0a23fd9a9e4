#pragma once

#include "cli/gdrive/client.hpp"

namespace stage::cli::gdrive {

Status about(const Line& line, Client& client);
Status about_import(const Line& line, Client& client);
Status about_export(const Line& line, Client& client);
Status list_changes(const Line& line, Client& client);

}  // namespace stage::cli::gdrive
