#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "base/result.hpp"

namespace stage::drive {

/// A resumable upload that Drive is holding open. It stands for a temporary file.
struct OpenUpload {
  std::string folder_id;
  std::string temporary;  ///< The name alone.
  std::string file_id;
  bool replaces = false;
  std::string url;
};

/// The open uploads of one drive, kept in a private folder so that they outlive the process.
class OpenUploads {
public:
  OpenUploads(std::string folder, std::string drive);

  [[nodiscard]] std::vector<OpenUpload> in(const std::string& folder_id) const;
  [[nodiscard]] std::optional<OpenUpload> find(std::string_view temporary) const;
  Status remember(const OpenUpload& upload);
  void forget(const std::string& temporary);

private:
  [[nodiscard]] std::string path_for(const std::string& temporary) const;

  const std::string folder_;
  const std::string drive_;
  mutable std::mutex mutex_;
  std::map<std::string, OpenUpload, std::less<>> uploads_;
};

}  // namespace stage::drive
