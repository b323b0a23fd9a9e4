#pragma once

#include "cli/gdrive/client.hpp"

namespace stage::cli::gdrive {

Status import_document(const Line& line, Client& client);
Status export_document(const Line& line, Client& client);

}  // namespace stage::cli::gdrive
