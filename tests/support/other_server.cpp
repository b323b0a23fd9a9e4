#include "tests/support/other_server.hpp"

#include <grp.h>
#include <unistd.h>

#include <sstream>

#include "tests/support/files.hpp"
#include "tests/support/listener.hpp"
#include "tests/support/sshd.hpp"
#include "tests/support/wait.hpp"

namespace stage::test {

OtherServer::OtherServer(Make make) {
  for (const char* key : {"host_key", "client_key"}) generate_key(folder_ / key);
  const int number = Listener([](int socket) { close(socket); }).port();
  const std::string port = std::to_string(number);
  const Arguments rclone{"rclone",
                         "serve",
                         "sftp",
                         "/",
                         "--addr",
                         "127.0.0.1:" + port,
                         "--key",
                         folder_ / "host_key",
                         "--authorized-keys",
                         folder_ / "client_key.pub",
                         "--dir-cache-time",
                         "0s"};
  server_.emplace(Launch{.arguments = make == Make::rclone ? rclone : set_up_proftpd(port),
                         .environment = account_environment(folder_.path())});
  write_file(folder_ / "known_hosts",
             "[127.0.0.1]:" + port + " " + read_file(folder_ / "host_key.pub"));
  std::ostringstream text;
  text << "Host other\nHostName 127.0.0.1\nPort " << port << "\nUser " << Sshd::user
       << "\nIdentityFile " << folder_ / "client_key"
       << "\nUserKnownHostsFile " << folder_ / "known_hosts"
       << "\nGlobalKnownHostsFile /dev/null\n";
  write_file(config(), text.str());
  const Launch knock{.arguments = {"bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/" + port}};
  if (!eventually([&] { return !server_->running() || run(knock).exit_code == 0; }) ||
      !server_->running())
    throw std::runtime_error("the server did not start: " + server_->wait().err);
}

Arguments OtherServer::set_up_proftpd(const std::string& port) const {
  write_file(folder_ / "keys",
             run_or_throw({.arguments = {"ssh-keygen", "-e", "-f", folder_ / "client_key.pub"},
                           .environment = account_environment(folder_.path())}));
  std::ostringstream text;
  text << "ModulePath /usr/lib/proftpd\nLoadModule mod_sftp.c\nDefaultAddress "
          "127.0.0.1\nSocketBindTight on\nUseIPv6 off\nPort "
       << port
       << "\nUseReverseDNS off\nScoreboardFile off\nDelayTable none\nControlsEngine off\nWtmpLog "
          "off\nPidFile "
       << folder_ / "pid"
       << "\nUser " << Sshd::user << "\nGroup " << getgrgid(getgid())->gr_name
       << "\nAuthOrder mod_auth_unix.c\nRequireValidShell off\nUseFtpUsers off\nAllowOverwrite "
          "on\nSFTPEngine on\nSFTPHostKey "
       << folder_ / "host_key"
       << "\nSFTPAuthorizedUserKeys file:" << (folder_ / "keys").string() << '\n';
  write_file(folder_ / "proftpd.conf", text.str());
  return {"/usr/sbin/proftpd", "--nodaemon", "--config", folder_ / "proftpd.conf"};
}

}  // namespace stage::test
