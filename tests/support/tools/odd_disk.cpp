// Preloaded, it makes an ordinary disk answer as some others do:
//
//   a name with "on-dead-target"   cannot be looked at, as on Lustre with a storage target down
//   below a folder "exfat"         case is ignored, and there are no colons, links or modes
//   below a folder "apfs"          case is ignored, and so is the form of an "é"
//   below a folder "node-local"    with ON_ANOTHER_NODE set, lies "node-local2" instead
//   below a folder "virtiofs"      a sparse file is said to be one hole
//   while $FAIL_ONE_WRITE exists   the write that ends a file's first 4 MiB fails, and removes it
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

namespace {

template <class... Arguments>
int call_real(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

int fail(int cause) {
  errno = cause;
  return -1;
}

bool has(const char* path, const char* part) { return std::strstr(path, part) != nullptr; }

std::string replaced(std::string text, const std::string& from, const char* to) {
  const std::size_t at = text.find(from);
  return at == std::string::npos ? text : text.replace(at, from.size(), to);
}

std::string name_there(const std::string& folder, std::string name, bool ignores_form) {
  const auto formed = [ignores_form](const std::string& text) {
    return ignores_form ? replaced(text, "e\xcc\x81", "\xc3\xa9") : text;
  };
  DIR* listing = opendir(folder.c_str());
  if (listing == nullptr) return name;
  while (const dirent* entry = readdir(listing)) {
    if (strcasecmp(formed(entry->d_name).c_str(), formed(name).c_str()) == 0) name = entry->d_name;
  }
  closedir(listing);
  return name;
}

std::string real_path(const char* typed) {
  std::string path = typed;
  if (std::getenv("ON_ANOTHER_NODE") != nullptr)
    return replaced(path, "/node-local", "/node-local2");
  const std::size_t disk = std::min(path.find("/exfat/"), path.find("/apfs/"));
  if (disk == std::string::npos) return path;
  std::size_t slash = path.find('/', disk + 1);
  std::string real = path.substr(0, slash);
  while (slash != std::string::npos) {
    const std::size_t start = slash + 1;
    slash = path.find('/', start);
    real += '/' + name_there(real, path.substr(start, slash - start), has(typed, "/apfs/"));
  }
  return real;
}

std::string path_of(int file) {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), unknown);
}

bool is_on_virtiofs(int file) { return has(path_of(file).c_str(), "/virtiofs/"); }
bool is_on_exfat(const char* path) { return has(path, "/exfat/"); }
bool is_refused(const char* path) { return is_on_exfat(path) && has(path, ":"); }

int look_at(const char* function, const char* path, void* status) {
  if (has(path, "on-dead-target")) return fail(ESHUTDOWN);
  return call_real(function, real_path(path).c_str(), status);
}

int look_in(const char* function, int folder, const char* path, void* status, int flags) {
  if (has(path, "on-dead-target")) return fail(ESHUTDOWN);
  return call_real(function, folder, real_path(path).c_str(), status, flags);
}

int open_file(const char* function, const char* path, int flags, std::va_list more) {
  const int mode = (flags & O_CREAT) != 0 ? va_arg(more, int) : 0;
  if (is_refused(path)) return fail(EINVAL);
  const int file = call_real(function, real_path(path).c_str(), flags, mode);
  if (file >= 0 && (flags & O_CREAT) != 0 && is_on_exfat(path)) call_real("fchmod", file, 0777);
  return file;
}

}  // namespace

// Under other names in C++, so that the C library's own declarations do not get in the way.
#define REPLACES(name, ...)                              \
  extern "C" int odd_##name(__VA_ARGS__) __asm__(#name); \
  int odd_##name(__VA_ARGS__)

REPLACES(stat, const char* path, void* status) { return look_at("stat", path, status); }
REPLACES(lstat, const char* path, void* status) { return look_at("lstat", path, status); }
REPLACES(lstat64, const char* path, void* status) { return look_at("lstat64", path, status); }

REPLACES(fstatat, int folder, const char* path, void* status, int flags) {
  return look_in("fstatat", folder, path, status, flags);
}

REPLACES(fstatat64, int folder, const char* path, void* status, int flags) {
  return look_in("fstatat64", folder, path, status, flags);
}

REPLACES(open, const char* path, int flags, ...) {
  std::va_list more;
  va_start(more, flags);
  const int file = open_file("open", path, flags, more);
  va_end(more);
  return file;
}

REPLACES(open64, const char* path, int flags, ...) {
  std::va_list more;
  va_start(more, flags);
  const int file = open_file("open64", path, flags, more);
  va_end(more);
  return file;
}

REPLACES(mkdir, const char* path, mode_t mode) {
  return is_refused(path) ? fail(EINVAL) : call_real("mkdir", real_path(path).c_str(), mode);
}

REPLACES(unlink, const char* path) { return call_real("unlink", real_path(path).c_str()); }

REPLACES(rename, const char* from, const char* to) {
  if (is_refused(to)) return fail(EINVAL);
  return call_real("rename", real_path(from).c_str(), real_path(to).c_str());
}

REPLACES(renameat2, int at, const char* from, int to_at, const char* to, unsigned flags) {
  if (is_on_exfat(to)) return fail(EINVAL);
  return call_real("renameat2", at, real_path(from).c_str(), to_at, real_path(to).c_str(), flags);
}

REPLACES(link, const char* from, const char* to) {
  if (is_on_exfat(to)) return fail(EPERM);
  return call_real("link", real_path(from).c_str(), real_path(to).c_str());
}

REPLACES(linkat, int at, const char* from, int to_at, const char* to, int flags) {
  if (is_on_exfat(to)) return fail(EPERM);
  return call_real("linkat", at, real_path(from).c_str(), to_at, real_path(to).c_str(), flags);
}

REPLACES(symlink, const char* target, const char* path) {
  return is_on_exfat(path) ? fail(EPERM) : call_real("symlink", target, real_path(path).c_str());
}

REPLACES(chmod, const char* path, mode_t mode) {
  return is_on_exfat(path) ? fail(EPERM) : call_real("chmod", real_path(path).c_str(), mode);
}

// Mounted by FUSE, exFAT takes any mode and keeps none.
REPLACES(fchmod, int file, mode_t mode) {
  return call_real("fchmod", file, is_on_exfat(path_of(file).c_str()) ? 0777 : mode);
}

REPLACES(fstatfs64, int file, struct statfs* disk) {
  constexpr int kFuse = 0x65735546;
  const int result = call_real("fstatfs64", file, disk);
  if (is_on_virtiofs(file)) disk->f_type = kFuse;
  return result;
}

// With 64-bit offsets, this is lseek64.
off_t lseek(int file, off_t offset, int whence) noexcept {
  if (whence == SEEK_DATA && is_on_virtiofs(file)) return fail(ENXIO);
  return reinterpret_cast<decltype(&lseek)>(dlsym(RTLD_NEXT, "lseek64"))(file, offset, whence);
}

// It keeps the case in which a name was asked for.
char* realpath(const char* path, char* resolved) noexcept {
  const std::string there = real_path((std::string(*path == '/' ? "" : "./") + path).c_str());
  char* found =
      reinterpret_cast<decltype(&realpath)>(dlsym(RTLD_NEXT, "realpath"))(there.c_str(), resolved);
  const char* name = std::strrchr(path, '/');
  char* name_there = found == nullptr ? nullptr : std::strrchr(found, '/');
  if (name != nullptr && name_there != nullptr && strcasecmp(name, name_there) == 0)
    std::memcpy(name_there, name, std::strlen(name) + 1);
  return found;
}

ssize_t write(int file, const void* bytes, size_t count) {
  const char* armed = std::getenv("FAIL_ONE_WRITE");
  if (armed != nullptr && lseek(file, 0, SEEK_CUR) + count == 4 << 20 && unlink(armed) == 0)
    return fail(EDQUOT);
  return reinterpret_cast<decltype(&write)>(dlsym(RTLD_NEXT, "write"))(file, bytes, count);
}
