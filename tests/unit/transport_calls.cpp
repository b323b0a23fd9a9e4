#include "tests/unit/transport_calls.hpp"

#include "base/machine.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "tests/support/sandbox.hpp"
#include "transports/drive/drive_transport.hpp"
#include "transports/drive/login_files.hpp"
#include "transports/local/local_transport.hpp"
#include "transports/s3/s3_transport.hpp"
#include "transports/sftp/helper/messages.hpp"
#include "transports/sftp/sftp_transport.hpp"

namespace stage::test {

std::vector<Backend> file_systems() {
  return {{"local"},
          {"libssh", SshdOptions{}},
          {"openssh", SshdOptions{}, ssh::Client::openssh},
          {.name = "installed", .server = SshdOptions{}, .installed = true},
          {"bare_server",
           SshdOptions{.sftp_only = true,
                       .max_sessions = 1,
                       .faults = SftpFaults{.no_extensions = true, .longest_read = 20'000}}}};
}

std::vector<Backend> other_servers() {
  std::vector<Backend> all{{.name = "rclone", .other = OtherServer::Make::rclone}};
  // Its package starts an FTP server, so only scripts/test --system installs it.
  if (fs::exists("/usr/lib/proftpd/mod_sftp.so"))
    all.push_back({.name = "proftpd", .other = OtherServer::Make::proftpd});
  return all;
}

std::vector<Backend> drives() {
  std::vector<Backend> all{{.name = "faulty_drive",
                            .drive = Backend::Drive::stand_in,
                            .drive_settings = {"faults=1", "seed=1"}}};
  if (!environment("STAGE_TEST_REAL_DRIVE").empty())
    all.push_back({.name = "RealDrive", .drive = Backend::Drive::real});
  return all;
}

std::vector<Backend> buckets() {
  return {{.name = "minio", .s3_server = "minio"}, {.name = "garage", .s3_server = "garage"}};
}

void TransportTest::SetUp() {
  if (in_a_bucket()) return open_bucket();
  if (on_drive()) return open_drive();
  if (!GetParam().server && !GetParam().other) {
    place_ = std::make_unique<LocalTransport>();
    return;
  }
  const std::string config = GetParam().other ? other_server_.emplace(*GetParam().other).config()
                                              : server_.emplace(*GetParam().server).config();
  if (GetParam().installed) {
    const fs::path program = server_->home() / sftp::helper::kFolder / sftp::helper::kProgram;
    fs::create_directories(program.parent_path());
    fs::create_symlink(Sandbox::stage_program(), program);
  }
  auto host = ssh::open_host({server_ ? server_->alias() : "other", config, GetParam().client});
  ASSERT_TRUE(host) << host.error().message;
  auto transport = std::make_unique<sftp::SftpTransport>(std::move(*host), sftp::Tuning{});
  const Status connected = transport->connect(cancel_);
  ASSERT_TRUE(connected) << connected.error().message;
  place_ = std::move(transport);
  if (GetParam().installed) {
    ASSERT_TRUE(place_->resolve({at("")}, cancel_) && place_->capabilities().borrows);
  }
  place_->expect_work(1000, 0);
  ASSERT_TRUE(place_->resolve({at("")}, cancel_));
}

void TransportTest::open_drive() {
  const bool real = GetParam().drive == Backend::Drive::real;
  const drive::Account account(real ? environment("STAGE_TEST_REAL_DRIVE") : root_.path().string(),
                               "drive", "stage login");
  if (!real) {
    stand_in_.emplace(GetParam().drive_settings);
    for (const char* name : {"https_proxy", "NO_PROXY", "no_proxy", "CURL_CA_BUNDLE"})
      unsetenv(name);
    for (const auto& [name, value] : stand_in_->environment())
      setenv(name.c_str(), value.c_str(), 1);
    ASSERT_TRUE(account.save(drive::read_other_login(stand_in_->rclone_config(), "")->credentials));
  }
  const auto credentials = account.load();
  ASSERT_TRUE(credentials) << credentials.error().message;
  for (auto* client : {&place_, &other_client_}) {
    *client = std::make_unique<drive::DriveTransport>(
        std::make_shared<drive::Api>(account, *credentials, real ? 30s : 2s), "", root_ / "state");
  }
  folder_ = "/stage-contract-" + random_hex(8);
  ASSERT_TRUE(apply_one(*other_client_, Change::make_folder(folder_), cancel_));
  ASSERT_TRUE(place_->resolve({folder_}, cancel_));
}

void TransportTest::open_bucket() {
  if (!S3Rig::is_installed(GetParam().s3_server)) GTEST_SKIP() << "its server is not installed";
  for (const char* name : {"http_proxy", "ALL_PROXY", "all_proxy", "AWS_ENDPOINT_URL_S3",
                           "AWS_SESSION_TOKEN", "AWS_CA_BUNDLE"})
    unsetenv(name);
  for (const auto& [name, value] : rig_.emplace(GetParam().s3_server).environment())
    setenv(name.c_str(), value.c_str(), 1);
  rig_->inject_faults(1);
  const auto settings = s3::load_settings({});
  ASSERT_TRUE(settings) << settings.error().message;
  for (auto* client : {&place_, &other_client_}) {
    *client = std::make_unique<s3::S3Transport>(
        std::make_unique<s3::Api>(s3::Reference(), *settings, 2s, [](const std::string&) {}),
        root_ / "state");
  }
  folder_ = "/lab/contract";
  ASSERT_TRUE(apply_one(*other_client_, Change::make_folder(folder_), cancel_));
}

void TransportTest::write(const std::string& name, const std::string& content) {
  if (!other_client_) return write_file(at(name), content);
  ASSERT_TRUE(
      apply_one(*other_client_, Change::make_folder(fs::path(at(name)).parent_path()), cancel_));
  WriteTarget where = target(name);
  if (const auto old = apply_one(*other_client_, Change::inspect(at(name)), cancel_))
    where.replaces = Checks::named_by_user(at(name), old->entry);
  ASSERT_TRUE(write_whole(*other_client_, where, content, cancel_));
}

std::string TransportTest::read(const std::string& name) {
  if (!other_client_) return read_file(at(name));
  (void)apply_one(*other_client_, Change::inspect(at(name)), cancel_);
  const auto content = read_whole(*other_client_, at(name), kGiB, cancel_);
  return content ? *content : "";
}

Names TransportTest::names() {
  if (!other_client_) return files_in(folder_);
  Queue<ListRequest> requests(std::vector<ListRequest>{{0, folder_}});
  Lists sink;
  EXPECT_TRUE(other_client_->list(requests, sink, cancel_));
  Names found;
  for (const Entry& entry : *sink.results.at(0)) found.push_back(entry.name);
  return found;
}

}  // namespace stage::test
