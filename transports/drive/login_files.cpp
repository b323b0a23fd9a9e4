#include "transports/drive/login_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "base/files.hpp"
#include "base/ini.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::drive {
namespace {

Error wrong_file(const std::string& path, const std::string& why, std::string hint = "") {
  return {ErrorKind::usage, printable(path) + ' ' + why, std::move(hint)};
}

Result<std::string> read_text(const std::string& path) {
  auto text = read_file(path, kMiB);
  return text ? text : wrong_file(path, "cannot be read: " + text.error().message);
}

Result<Json> read_json(const std::string& path) {
  STAGE_ASSIGN(const std::string text, read_text(path));
  if (auto document = Json::parse(text)) return *document;
  return wrong_file(path, "is not JSON", "use the file as Google's console gives it");
}

std::map<std::string, IniSection> drive_remotes(std::string_view text) {
  auto sections = parse_ini(text);
  std::erase_if(sections, [](const auto& named) {
    const auto type = named.second.find("type");
    return type == named.second.end() || lowercase(type->second) != "drive";
  });
  return sections;
}

Result<IniSection> choose_remote(const std::string& path, std::string_view text,
                                 const std::string& wanted) {
  if (contains(text, "RCLONE_ENCRYPT_V"))
    return wrong_file(path, "is encrypted",
                      "save the output of `rclone config show`, and import that");
  const auto remotes = drive_remotes(text);
  if (remotes.empty())
    return wrong_file(path,
                      "is neither an rclone.conf with a Drive remote nor gdrive's token file");
  std::vector<std::string> names;
  for (const auto& [name, section] : remotes) {
    if (wanted == name || wanted == name + ':' || (wanted.empty() && remotes.size() == 1))
      return section;
    names.push_back(printable(name));
  }
  return wrong_file(path, fmt::format("has these Drive remotes: {}", fmt::join(names, ", ")),
                    "choose one with --remote NAME");
}

Result<Imported> from_rclone(const std::string& path, IniSection remote) {
  Imported imported{.shared_drive = remote["team_drive"], .root_folder = remote["root_folder_id"]};
  Credentials& credentials = imported.credentials;
  if (std::string key = remote["service_account_file"]; !key.empty()) {
    if (key.starts_with("~/")) key.replace(0, 1, environment("HOME"));
    STAGE_ASSIGN(credentials, read_service_account(key));
  } else {
    credentials.client = {remote["client_id"], remote["client_secret"]};
    credentials.refresh_token =
        Json::parse(remote["token"]).value_or(Json()).text("/refresh_token");
    if (credentials.refresh_token.empty())
      return wrong_file(path, "holds no refresh token for that remote",
                        "log in afresh with --client");
  }
  credentials.scope = remote["scope"] == "drive.file" ? kNarrowScope : kFullScope;
  return imported;
}

}  // namespace

Result<Client> read_client(const std::string& path) {
  STAGE_ASSIGN(const Json file, read_json(path));
  if (file.text("/type") == "service_account")
    return wrong_file(path, "is a service account's key", "give it to --service-account");
  if (!file.text("/web/client_id").empty())
    return wrong_file(path, "is for a web application",
                      "make a client of the type \"Desktop app\"");
  for (const std::string section : {"/installed", ""}) {
    Client client{file.text(section + "/client_id"), file.text(section + "/client_secret")};
    if (!client.id.empty() && !client.secret.empty()) return client;
  }
  return wrong_file(path, "has no client_id and client_secret",
                    "download the client's JSON from Google's console");
}

Result<Credentials> read_service_account(const std::string& path) {
  STAGE_ASSIGN(const Json file, read_json(path));
  Credentials credentials{.email = file.text("/client_email"),
                          .private_key = file.text("/private_key")};
  if (!credentials.email.empty() && credentials.is_service_account()) return credentials;
  return wrong_file(path, "is not a service account's key",
                    "an OAuth client's file goes to --client");
}

Result<Imported> read_other_login(const std::string& path, const std::string& remote) {
  STAGE_ASSIGN(const std::string text, read_text(path));
  const auto file = Json::parse(text);
  if (!file) {
    STAGE_ASSIGN(IniSection section, choose_remote(path, text, remote));
    return from_rclone(path, std::move(section));
  }
  const std::string token = file->text("/refresh_token");
  if (token.empty())
    return wrong_file(path, "holds no refresh token", "a client's file goes to --client");
  return Imported{{.scope = std::string(kFullScope),
                   .client = {file->text("/client_id"), file->text("/client_secret")},
                   .refresh_token = token}};
}

}  // namespace stage::drive
