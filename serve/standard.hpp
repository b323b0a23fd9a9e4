#pragma once

#include <dirent.h>

#include "base/files.hpp"
#include "serve/replies.hpp"

namespace stage::serve {

/// SFTP protocol 3 with OpenSSH's extensions, answered as OpenSSH's server answers.
class StandardRequests {
public:
  explicit StandardRequests(Replies& replies);

  /// The names of its extensions, each with its version.
  static std::string greeting();

  void answer(sftp::Type type, RequestId id, sftp::Fields& in);
  void answer_extension(std::string_view name, RequestId id, sftp::Fields& in);

  /// -1 unless the handle is that of an open file.
  [[nodiscard]] int file_of(std::string_view handle) const;
  /// With `unless`, data that has this digest is answered with OK alone.
  void read(RequestId id, sftp::Fields& in, bool unless);

private:
  struct Handle {
    Fd file;
    std::shared_ptr<DIR> folder;
  };

  /// For a system call that gives -1 when it fails.
  void report(RequestId id, long returned);
  void add_handle(RequestId id, Handle handle);
  void open(RequestId id, sftp::Fields& in);
  void close(RequestId id, std::string_view handle);
  void write(RequestId id, sftp::Fields& in);
  void read_folder(RequestId id, std::string_view handle);
  void send_name(RequestId id, std::string_view name);
  void read_link(RequestId id, const std::string& path);
  void real_path(RequestId id, const std::string& path);
  void copy_data(RequestId id, sftp::Fields& in);
  void look_at(sftp::Type type, RequestId id, const std::string& name);
  void tell_space(RequestId id, const std::string& name, bool is_a_handle);

  Replies& replies_;
  std::map<std::string, Handle, std::less<>> handles_;
  std::uint64_t handles_made_ = 0;
  std::uint64_t most_handles_ = 0;
};

}  // namespace stage::serve
