#include "tests/support/fake_drive.hpp"

#include "tests/support/check.hpp"
#include "tests/support/sandbox.hpp"

namespace stage::test {

FakeDrive::FakeDrive(const Arguments& settings)
    : stand_in_({Sandbox::drive_stand_in(), "--folder", folder_.path(), "--scope", "drive.file"},
                folder_.path()) {
  for (const std::string& setting : settings) set(setting);
}

void FakeDrive::set(const std::string& setting) const {
  check(stand_in_.ask(setting) == "ok", setting);
}

bool FakeDrive::stalled() const {
  return stand_in_.ask("counters").find("\"held\": 0") == std::string::npos;
}

Environment FakeDrive::environment() const {
  return {{"HTTPS_PROXY", "http://127.0.0.1:" + stand_in_.greeting()},
          {"SSL_CERT_FILE", folder_ / "ca.pem"}};
}

}  // namespace stage::test
