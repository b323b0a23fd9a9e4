#pragma once

#include "cli/gdrive/client.hpp"

namespace stage::cli::gdrive {

// items.cpp
Status list(const Line& line, Client& client);
Status info(const Line& line, Client& client);
Status make_directory(const Line& line, Client& client);
Status erase(const Line& line, Client& client);

// account.cpp
Status about(const Line& line, Client& client);
Status about_import(const Line& line, Client& client);
Status about_export(const Line& line, Client& client);
Status list_changes(const Line& line, Client& client);

// sharing.cpp
Status share(const Line& line, Client& client);
Status list_permissions(const Line& line, Client& client);
Status revoke_permission(const Line& line, Client& client);
Status share_with_anyone(const std::string& id, Client& client);

// upload.cpp
Status upload(const Line& line, Client& client);
Status upload_input(const Line& line, Client& client);
Status update(const Line& line, Client& client);

// download.cpp
Status download(const Line& line, Client& client);
Status download_matches(const Line& line, Client& client);

// revisions.cpp
Status list_revisions(const Line& line, Client& client);
Status download_revision(const Line& line, Client& client);
Status erase_revision(const Line& line, Client& client);

// documents.cpp
Status import_document(const Line& line, Client& client);
Status export_document(const Line& line, Client& client);

// sync.cpp and sync_root.cpp
Status sync_upload(const Line& line, Client& client);
Status sync_download(const Line& line, Client& client);
Status list_sync_roots(const Line& line, Client& client);
Status list_sync_content(const Line& line, Client& client);

}  // namespace stage::cli::gdrive
