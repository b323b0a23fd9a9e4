#pragma once

#include "cli/gdrive/client.hpp"

namespace stage::cli::gdrive {

Status share(const Line& line, Client& client);
Status list_permissions(const Line& line, Client& client);
Status revoke_permission(const Line& line, Client& client);
Status share_with_anyone(const std::string& id, Client& client);

}  // namespace stage::cli::gdrive
