#include "exec/in/tree_writer.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/paths.hpp"
#include "base/records.hpp"
#include "base/text.hpp"

namespace stage::exec {

std::string TreeWriter::at(std::string_view path) const {
  return path.empty() ? root_ : join_path(root_, path);
}

Status TreeWriter::add_folder(std::string_view path) const {
  std::error_code failure;
  std::filesystem::create_directories(at(path), failure);
  return failure ? error_from_errno(failure.value()) : Status{};
}

Result<Fd> TreeWriter::begin_file(const backup::Item& file) const {
  const auto create = [&] {
    return open_file(at(file.path), O_WRONLY | O_CREAT | O_EXCL, (file.mode & 0777) | 0400);
  };
  auto opened = create();
  if (opened) return opened;
  // A tar need not name its folders, and may hold a later version of a file.
  if (opened.is(ErrorKind::not_found)) STAGE_TRY(add_folder(parent_of(file.path)));
  ::unlink(at(file.path).c_str());
  return create();
}

Status TreeWriter::end_file(Fd written, const backup::Item& file) {
  const std::array<timespec, 2> times{
      {{0, UTIME_OMIT}, {file.stamp.mtime.seconds, file.stamp.mtime.nanos}}};
  ::futimens(written.get(), times.data());
  STAGE_TRY(written.close());
  count(file);
  return {};
}

Status TreeWriter::add_hard_link(const backup::Item& file, std::string_view first_name) {
  if (file.path == first_name) return {};
  STAGE_TRY(add_folder(parent_of(file.path)));
  ::unlink(at(file.path).c_str());
  STAGE_TRY(checked(::link(at(first_name).c_str(), at(file.path).c_str())));
  count(file);
  return {};
}

void TreeWriter::add_link(const backup::Item& link) {
  count({.path = link.path, .target = link.target});
  const std::lock_guard lock(mutex_);
  links_.push_back(link);
}

Result<InputSum> TreeWriter::finish() {
  for (const backup::Item& link : links_) {
    if (const Status made = add_folder(parent_of(link.path)); !made)
      return made.error().within(printable(link.path));
  }
  for (const backup::Item& link : links_) {
    if (const Status made = checked(::symlink(link.target.c_str(), at(link.path).c_str())); !made)
      return made.error().within(printable(link.path));
  }
  return sum_;
}

void TreeWriter::count(const backup::Item& item) {
  // A tar may have the folder's own name before each path.
  const std::string_view name = name_of(root_);
  const std::string path = is_within(item.path, name) ? path_below(name, item.path) : item.path;
  const Digest one =
      Digest::of(number_key(item.digest.high, item.digest.low) + path + '\0' + item.target);
  const std::lock_guard lock(mutex_);
  ++sum_.files;
  sum_.bytes += item.stamp.size;
  // A sum is the same in whatever order the files come.
  sum_.digest.high += one.high;
  sum_.digest.low += one.low;
}

}  // namespace stage::exec
