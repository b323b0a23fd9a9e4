#include "tests/support/s3_rig.hpp"

#include <sstream>

#include "tests/support/sandbox.hpp"

namespace stage::test {

S3Rig::S3Rig(const std::string& server)
    : rig_({Sandbox::s3_rig(), server, folder_.path()}, folder_.path(),
           {{"PATH", Sandbox::s3_servers()}}) {}

bool S3Rig::is_installed(const std::string& server) {
  return std::filesystem::exists(Sandbox::s3_servers() / server);
}

Environment S3Rig::environment() const {
  Environment variables;
  std::istringstream words(rig_.greeting());
  for (std::string word; words >> word;)
    variables[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  return variables;
}

}  // namespace stage::test
