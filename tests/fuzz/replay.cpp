// Runs the kept inputs, in FOLDER/TARGET/, through their parsers.
#include <cstdio>
#include <filesystem>

#include "base/files.hpp"
#include "base/units.hpp"
#include "tests/fuzz/targets.hpp"

int main(int /*argc*/, char** argv) {
  for (const auto& [name, target] : stage::fuzz::targets()) {
    for (const auto& input :
         std::filesystem::directory_iterator(std::filesystem::path(argv[1]) / name)) {
      std::fprintf(stderr, "%s\n", input.path().c_str());
      target(*stage::read_file(input.path(), stage::kMiB));
    }
  }
}
