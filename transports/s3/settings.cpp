#include "transports/s3/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/ini.hpp"
#include "base/json.hpp"
#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::s3 {
namespace {

/// Settings whose endpoint has yet to be checked.
struct Draft : Settings {
  std::string address;
};

std::string first_of(std::initializer_list<std::string> values) {
  for (const std::string& value : values) {
    if (!trimmed(value).empty()) return std::string(trimmed(value));
  }
  return "";
}

std::string from_home(const std::string& path) {
  return path.starts_with("~/") ? home_folder() + path.substr(1) : path;
}

/// One of another program's files. One that does not exist is empty.
struct IniFile {
  std::string path;
  std::map<std::string, IniSection> sections;

  static Result<IniFile> read(const std::string& typed) {
    const std::string path = from_home(typed);
    const auto text = read_file(path, kMiB);
    if (text.is(ErrorKind::not_found)) return IniFile{path};
    if (!text) return usage_error("cannot read " + printable(path) + ": " + text.error().message);
    if (is_utf16(*text)) return usage_error(printable(path) + " is in UTF-16", "save it as UTF-8");
    if (contains(*text, "RCLONE_ENCRYPT_V"))
      return usage_error(printable(path) + " is encrypted", "put the keys in a profile in ~/.aws");
    return IniFile{path, parse_ini(*text)};
  }

  [[nodiscard]] const IniSection* find(const std::string& name) const {
    if (const auto exact = sections.find(name); exact != sections.end()) return &exact->second;
    for (const auto& [other, section] : sections) {
      if (lowercase(other) == lowercase(name)) return &section;
    }
    return nullptr;
  }

  [[nodiscard]] std::string raw(const std::string& name, const std::string& key) const {
    const IniSection* section = find(name);
    return section != nullptr && section->contains(key) ? section->at(key) : "";
  }

  /// Without the quotes or the comment that people add.
  [[nodiscard]] std::string get(const std::string& name, const std::string& key) const {
    std::string value = raw(name, key);
    value = trimmed(value.substr(0, std::min(value.find(" #"), value.find(" ;"))));
    const bool is_quoted =
        value.size() > 1 && value.front() == value.back() && contains("\"'", value.substr(0, 1));
    return is_quoted ? value.substr(1, value.size() - 2) : value;
  }
};

Result<Keys> keys_from_program(const std::string& command) {
  STAGE_ASSIGN(const Finished run, run_program({.words = {"/bin/sh", "-c", command}}));
  const auto answer = Json::parse(run.output);
  if (run.exit_code != 0 || !answer)
    return Error{ErrorKind::login, "its credential_process gave no keys", "run that by hand"};
  return Keys{answer->text("AccessKeyId"), answer->text("SecretAccessKey"),
              answer->text("SessionToken")};
}

class AwsProfile {
public:
  static Result<AwsProfile> read(const std::string& name) {
    AwsProfile profile;
    profile.name_ = name;
    STAGE_ASSIGN(profile.credentials_,
                 IniFile::read(
                     first_of({environment("AWS_SHARED_CREDENTIALS_FILE"), "~/.aws/credentials"})));
    STAGE_ASSIGN(profile.config_,
                 IniFile::read(first_of({environment("AWS_CONFIG_FILE"), "~/.aws/config"})));
    return profile;
  }

  [[nodiscard]] std::string get(const std::string& key) const {
    return first_of({credentials_.get(name_, key), config_.get("profile " + name_, key),
                     config_.get(name_, key)});
  }

  [[nodiscard]] std::string endpoint() const {
    return first_of({config_.get("services " + get("services"), "s3.endpoint_url"),
                     get("s3.endpoint_url"), get("endpoint_url")});
  }

  Status take_keys(Draft& draft) const {
    draft.origin = "the profile " + printable(name_);
    draft.file = (credentials_.find(name_) != nullptr ? credentials_ : config_).path;
    draft.keys = {get("aws_access_key_id"), get("aws_secret_access_key"), get("aws_session_token")};
    if (!draft.keys.id.empty()) return {};
    const std::string command = first_of({credentials_.raw(name_, "credential_process"),
                                          config_.raw("profile " + name_, "credential_process"),
                                          config_.raw(name_, "credential_process")});
    if (command.empty()) return why_no_keys();
    auto keys = keys_from_program(command);
    if (!keys) return keys.error().within(draft.origin);
    draft.keys = std::move(*keys);
    draft.keys_are_renewed = true;
    return {};
  }

private:
  [[nodiscard]] Error why_no_keys() const {
    if (!first_of({get("role_arn"), get("sso_session"), get("sso_start_url")}).empty())
      return usage_error(
          "the profile " + printable(name_) + " logs in by a role or single sign-on",
          "give another profile this line: credential_process = aws configure export-credentials "
          "--profile " +
              printable(name_));
    return usage_error(fmt::format("there are no S3 keys: {} has none for the profile {}",
                                   printable(credentials_.path), printable(name_)),
                       "put them there, or name an .s3cfg or an rclone remote under [stores.NAME]");
  }

  std::string name_;
  IniFile credentials_;
  IniFile config_;
};

/// A profile that is named stands alone, so that no variable can lead its keys to another server.
Result<Draft> from_aws(const std::string& named) {
  const auto variable = [&named](const char* name) {
    return named.empty() ? first_of({environment(name)}) : "";
  };
  STAGE_ASSIGN(const AwsProfile profile,
               AwsProfile::read(first_of({named, variable("AWS_PROFILE"), "default"})));
  Draft draft;
  draft.address = first_of(
      {variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"), variable("S3_ENDPOINT_URL")});
  draft.endpoint_is_a_variable = !draft.address.empty();
  if (draft.address.empty()) draft.address = profile.endpoint();
  draft.region =
      first_of({variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"), profile.get("region")});
  draft.authorities = first_of({environment("AWS_CA_BUNDLE"), profile.get("ca_bundle")});
  draft.keys = {variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                variable("AWS_SESSION_TOKEN")};
  draft.keys_are_variables = !draft.keys.id.empty() || !draft.keys.secret.empty();
  draft.origin = "the AWS_ variables";
  if (!draft.keys_are_variables) STAGE_TRY(profile.take_keys(draft));
  return draft;
}

Result<Draft> from_s3cfg(const std::string& path) {
  STAGE_ASSIGN(const IniFile file, IniFile::read(path));
  if (file.sections.empty()) return usage_error(printable(file.path) + " is missing or empty");
  const auto get = [&file](const char* key) {
    return first_of({file.get("default", key), file.get("", key)});
  };
  Draft draft{{.keys = {get("access_key"), get("secret_key"), get("access_token")},
               .origin = printable(file.path),
               .file = file.path,
               .region = lowercase(get("bucket_location")) == "us" ? "" : get("bucket_location"),
               .authorities = get("ca_certs_file")},
              get("host_base")};
  if (is_among(lowercase(get("use_https")), "false no off 0") && !contains(draft.address, "://"))
    draft.address = "http://" + draft.address;
  return draft;
}

Result<Draft> from_rclone(const std::string& remote) {
  const std::string usual =
      join_path(xdg_folder("XDG_CONFIG_HOME", ".config"), "rclone/rclone.conf");
  const bool has_old_file = ::access(usual.c_str(), F_OK) != 0 &&
                            ::access(from_home("~/.rclone.conf").c_str(), F_OK) == 0;
  STAGE_ASSIGN(const IniFile file,
               IniFile::read(first_of(
                   {environment("RCLONE_CONFIG"), has_old_file ? "~/.rclone.conf" : usual})));
  const auto is_s3 = [&file](const std::string& name) {
    return lowercase(file.get(name, "type")) == "s3";
  };
  if (!is_s3(remote)) {
    std::vector<std::string> others;
    for (const auto& [name, section] : file.sections) {
      if (is_s3(name)) others.push_back(printable(name));
    }
    return usage_error(printable(file.path) + " has no S3 remote named " + printable(remote),
                       others.empty() ? "" : fmt::format("it has {}", fmt::join(others, ", ")));
  }
  const auto get = [&](const char* key) { return file.get(remote, key); };
  Draft draft{{.keys = {get("access_key_id"), get("secret_access_key"), get("session_token")},
               .origin = "the rclone remote " + printable(remote),
               .file = file.path}};
  if (draft.keys.id.empty() && lowercase(get("env_auth")) == "true") {
    STAGE_ASSIGN(draft, from_aws(get("profile")));
  }
  draft.address = first_of({get("endpoint"), draft.address});
  draft.region = first_of({get("region"), draft.region});
  return draft;
}

Status check_keys(const Draft& draft) {
  const auto& [id, secret, token] = draft.keys;
  if (id.empty() || secret.empty())
    return usage_error(
        fmt::format("there is no {} key in {}", id.empty() ? "access" : "secret", draft.origin));
  // They go into headers.
  const auto is_visible = [](char letter) { return letter > ' ' && letter < 0x7f; };
  if (std::ranges::all_of(id + token + draft.region, is_visible)) return {};
  return usage_error("a key or the region in " + draft.origin + " has a space or an odd character",
                     "copy it again");
}

}  // namespace

http::Url Settings::endpoint_in(const std::string& its_region) const {
  return endpoint.value_or(http::Url{"https", fmt::format("s3.{}.amazonaws.com", its_region)});
}

Result<Settings> load_settings(const Reference& reference) {
  STAGE_ASSIGN(Draft draft, !reference.s3cfg.empty()    ? from_s3cfg(reference.s3cfg)
                            : !reference.rclone.empty() ? from_rclone(reference.rclone)
                                                        : from_aws(reference.profile));
  draft.region = first_of({reference.region, draft.region, "us-east-1"});
  draft.authorities = from_home(draft.authorities);
  STAGE_TRY(check_keys(draft));
  if (const std::string address = first_of({reference.endpoint, draft.address}); !address.empty()) {
    draft.endpoint = http::Url::parse(address);
    // It is not shown, as it may hold a password.
    if (!draft.endpoint)
      return usage_error("the S3 endpoint that goes with " + draft.origin + " is no address",
                         "write it as https://HOST, with no password, bucket or path");
    if (draft.endpoint->text() == "https://s3.amazonaws.com") draft.endpoint.reset();
  }
  if (!draft.endpoint && !is_one_word(draft.region))
    return usage_error("Amazon has no region " + printable(draft.region));
  return static_cast<const Settings&>(draft);
}

}  // namespace stage::s3
