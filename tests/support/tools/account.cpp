// Preloaded into sshd, ssh and stage, so that tests have an account without the system knowing.
// The current uid becomes "tester", at home in $STAGE_TEST_HOME. The same library is the PAM module
// that asks for that account's password or code.

#include <pwd.h>
#include <security/pam_appl.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr const char* user_name = "tester";

passwd* describe(passwd* entry) {
  const char* home = std::getenv("STAGE_TEST_HOME");
  *entry = {};
  entry->pw_name = const_cast<char*>(user_name);
  entry->pw_passwd = const_cast<char*>("x");
  entry->pw_uid = getuid();
  entry->pw_gid = getgid();
  entry->pw_gecos = const_cast<char*>("");
  entry->pw_dir = const_cast<char*>(home != nullptr ? home : "/nonexistent");
  entry->pw_shell = const_cast<char*>("/bin/bash");
  return entry;
}

passwd shared_entry;

}  // namespace

extern "C" {

passwd* getpwuid(uid_t uid) { return uid == getuid() ? describe(&shared_entry) : nullptr; }

passwd* getpwnam(const char* name) {
  return std::strcmp(name, user_name) == 0 ? describe(&shared_entry) : nullptr;
}

int getpwuid_r(uid_t uid, passwd* entry, char*, size_t, passwd** result) {
  *result = uid == getuid() ? describe(entry) : nullptr;
  return 0;
}

int getpwnam_r(const char* name, passwd* entry, char*, size_t, passwd** result) {
  *result = std::strcmp(name, user_name) == 0 ? describe(entry) : nullptr;
  return 0;
}

int pam_start(const char*, const char* user, const pam_conv* conversation, pam_handle_t** handle) {
  return pam_start_confdir("sshd", user, conversation, std::getenv("STAGE_TEST_PAM"), handle);
}

// The module's arguments are the prompt, the right answer, and a file that gains a line per answer.
int pam_sm_authenticate(pam_handle_t* handle, int, int count, const char** arguments) {
  char* answer = nullptr;
  if (count != 3 ||
      pam_prompt(handle, PAM_PROMPT_ECHO_OFF, &answer, "%s", arguments[0]) != PAM_SUCCESS ||
      answer == nullptr) {
    return PAM_AUTH_ERR;
  }
  const bool right = std::strcmp(answer, arguments[1]) == 0;
  std::free(answer);
  if (std::FILE* log = std::fopen(arguments[2], "a")) {
    std::fputs(right ? "right\n" : "wrong\n", log);
    std::fclose(log);
  }
  return right ? PAM_SUCCESS : PAM_AUTH_ERR;
}

int pam_sm_setcred(pam_handle_t*, int, int, const char**) { return PAM_SUCCESS; }

}  // extern "C"
