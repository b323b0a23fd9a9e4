#include "tests/support/sandbox.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "tests/support/check.hpp"
#include "tests/support/files.hpp"

namespace stage::test {
namespace {

constexpr uid_t nobody = 65534;
constexpr gid_t project_group = 65533;  // a second group, for setgid folders

fs::path sandbox_root;

void bring(const fs::path& built, const fs::path& to) {
  if (!fs::exists(built)) return;  // the unit tests can run before `stage` is linked
  if ((mode_of(built) & 05) == 05 && link(built.c_str(), to.c_str()) == 0) return;
  fs::copy_file(built, to);
  set_mode(to, 0755);
}

/// It is too large to copy for each test, so it is kept open, and reached through /proc.
void bring_from_path(const std::string& name, const fs::path& folder) {
  fs::create_directory(folder);
  std::istringstream path(getenv("PATH") == nullptr ? "" : getenv("PATH"));
  for (std::string place; std::getline(path, place, ':');) {
    const int program = open((fs::path(place) / name).c_str(), O_RDONLY | O_CLOEXEC);
    if (program < 0) continue;
    return fs::create_symlink(
        "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(program), folder / name);
  }
}

void become_nobody() {
  check(chown(sandbox_root.c_str(), nobody, nobody) == 0, "chown");
  check(setgroups(1, &project_group) == 0, "setgroups");
  check(setgid(nobody) == 0 && setuid(nobody) == 0, "setuid");
  // LeakSanitizer traces its own process, which a change of user forbids.
  check(prctl(PR_SET_DUMPABLE, 1) == 0, "prctl");
}

}  // namespace

Sandbox::Sandbox() {
  umask(022);
  // Root's own TMPDIR may be closed to others.
  const fs::path parent = geteuid() == 0 ? "/tmp" : fs::canonical(fs::temp_directory_path());
  std::string name = parent / "stage-test-XXXXXX";
  check(mkdtemp(name.data()) != nullptr, "mkdtemp");
  sandbox_root = name;
  bring(STAGE_PROGRAM, stage_program());
  bring(SFTP_FILTER, sftp_filter());
  bring(ACCOUNT_LIBRARY, account_library());
  bring(ODD_DISK, odd_disk());
  bring(DRIVE_STAND_IN, drive_stand_in());
  bring(S3_RIG, s3_rig());
  for (const char* server : {"minio", "garage"}) bring_from_path(server, s3_servers());
  if (geteuid() == 0) {
    check(chown(s3_servers().c_str(), nobody, nobody) == 0, "chown");
    become_nobody();
  }

  fs::current_path(sandbox_root);
  for (const char* variable : {"HOME", "TMPDIR"}) setenv(variable, sandbox_root.c_str(), 1);
  for (const char* variable :
       {"SSH_AUTH_SOCK", "SSH_ASKPASS", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"}) {
    unsetenv(variable);
  }
}

Sandbox::~Sandbox() { remove_tree(sandbox_root); }

const fs::path& Sandbox::root() { return sandbox_root; }
fs::path Sandbox::stage_program() { return sandbox_root / "stage"; }
fs::path Sandbox::sftp_filter() { return sandbox_root / "sftp_filter"; }
fs::path Sandbox::odd_disk() { return sandbox_root / "odd_disk.so"; }
fs::path Sandbox::drive_stand_in() { return sandbox_root / "drive.pyz"; }
fs::path Sandbox::s3_rig() { return sandbox_root / "s3.pyz"; }

fs::path Sandbox::s3_servers() { return sandbox_root / "s3-servers"; }

fs::path Sandbox::account_library() { return sandbox_root / "account.so"; }

}  // namespace stage::test
