#include "cli/output/version.hpp"

#include <archive.h>
#include <curl/curl.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <libssh/libssh.h>
#include <openssl/crypto.h>
#include <spdlog/version.h>
#include <toml++/toml.h>
#include <utf8proc.h>
#include <xxhash.h>
#include <zstd.h>

#include <CLI/Version.hpp>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "base/text.hpp"

namespace stage::cli {
namespace {

std::string dotted(long major, long minor, long patch) {
  return fmt::format("{}.{}.{}", major, minor, patch);
}

/// "1.2.3", of 10203 with a `step` of 100.
std::string unpacked(long number, long step) {
  return dotted(number / step / step, number / step % step, number % step);
}

}  // namespace

std::string version_report() {
  const std::vector<std::pair<std::string_view, std::string>> libraries{
      {"libssh", std::string(split(ssh_version(0), '/')[0])},
      {"libcurl", curl_version_info(CURLVERSION_NOW)->version},
      {"OpenSSL", OpenSSL_version(OPENSSL_VERSION_STRING)},
      {"libarchive", unpacked(archive_version_number(), 1000)},
      {"zstd", ZSTD_versionString()},
      {"xxHash", unpacked(XXH_versionNumber(), 100)},
      {"utf8proc", utf8proc_version()},
      {"pugixml", fmt::format("{}.{}", PUGIXML_VERSION / 1000, PUGIXML_VERSION % 1000 / 10)},
      {"fmt", unpacked(FMT_VERSION, 100)},
      {"spdlog", unpacked(SPDLOG_VERSION, 100)},
      {"nlohmann_json", dotted(NLOHMANN_JSON_VERSION_MAJOR, NLOHMANN_JSON_VERSION_MINOR,
                               NLOHMANN_JSON_VERSION_PATCH)},
      {"toml++", dotted(TOML_LIB_MAJOR, TOML_LIB_MINOR, TOML_LIB_PATCH)},
      {"CLI11", CLI11_VERSION}};
  std::string report = "stage " STAGE_VERSION "\n";
  for (const auto& [name, version] : libraries) report += fmt::format("{} {}\n", name, version);
  // It is optional, and linked only into the program. Its number has three to five digits.
  if (void* symbol = ::dlsym(RTLD_DEFAULT, "mi_version")) {
    const int number = reinterpret_cast<int (*)()>(symbol)();
    report += fmt::format("mimalloc {}\n",
                          number < 1000     ? unpacked(number, 10)
                          : number < 10'000 ? dotted(number / 1000, number / 100 % 10, number % 100)
                                            : unpacked(number, 100));
  }
  return report;
}

}  // namespace stage::cli
