#pragma once

#include <mutex>

#include "transports/s3/multipart.hpp"

namespace stage::s3 {

/// An upload in parts that was begun on this machine. The engine sees it as a temporary file, and
/// so resumes it or clears it away as it does elsewhere.
struct OpenUpload {
  std::string path;
  std::string temporary;  ///< A path too.
  std::string id;
  std::uint64_t size = 0;
  std::uint16_t mode = 0;
  std::int64_t begun = 0;

  /// Empty unless it is a note of this version, for this store.
  static std::optional<OpenUpload> parse(std::string_view note, const std::string& store);
  [[nodiscard]] Entry entry() const;
};

/// Keeps a note of each in a folder of this machine. A server cannot say whose an upload is, and
/// some cannot list those in a folder.
class OpenUploads {
public:
  OpenUploads(Api& api, std::string folder, std::string store);

  [[nodiscard]] std::vector<OpenUpload> in(std::string_view folder) const;
  [[nodiscard]] std::optional<OpenUpload> find(const std::string& temporary) const;
  /// If the note cannot be written, this run still knows of it.
  Status remember(const OpenUpload& upload);
  /// It is still in use.
  void touch(const std::string& temporary) const;
  void forget(const std::string& temporary);
  /// Frees its parts. If that fails, the note stays for a later run.
  Status abort(const std::string& temporary, bool is_tried_once, const Cancel& cancel);
  /// Aborts those that no run has come back to for a week.
  void abort_forsaken(const Cancel& cancel);

private:
  [[nodiscard]] std::string note_for(const std::string& temporary) const;

  Api& api_;
  const std::string folder_;
  const std::string store_;
  mutable std::mutex mutex_;
  std::map<std::string, OpenUpload> uploads_;
  std::vector<std::string> forsaken_;
};

}  // namespace stage::s3
