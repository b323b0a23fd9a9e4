#pragma once

#include <mutex>

#include "transports/channel.hpp"
#include "transports/sftp/helper/notes.hpp"
#include "transports/transport.hpp"

namespace stage::sftp {

class Session;

struct Tuning {
  int connections = 3;
  int channels = 8;
  bool shell = true;  ///< Whether commands may be tried on the host.
};

/// A host's files, over SFTP protocol 3. It needs no extension and no shell. If the user has
/// installed the helper there, that is the server.
class SftpTransport final : public Transport, public Shell {
public:
  using Log = std::function<void(const std::string&)>;

  /// `log` hears which server it is.
  SftpTransport(std::unique_ptr<Host> host, Tuning tuning, helper::Notes notes = {}, Log log = {});
  ~SftpTransport() override;

  /// Before connect(), for a run that replaces or removes the helper.
  void go_without_helper() { may_use_helper_ = false; }
  /// Lets the next run start the right server at once.
  void note_helper(bool is_installed) const { notes_.set(identity(), is_installed); }

  /// Logs in, prompting if need be. Call it before anything else.
  Status connect(const Cancel& cancel);

  [[nodiscard]] std::string identity() const override { return host_->identity(); }
  [[nodiscard]] Address address() const override { return host_->address(); }
  [[nodiscard]] Capabilities capabilities() const override;

  Result<std::vector<Result<Resolved>>> resolve(const std::vector<std::string>& paths,
                                                const Cancel& cancel) override;
  Status list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) override;
  Status get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) override;
  Status put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) override;
  Status apply(const std::vector<Change>& changes, const ChangeSink& sink,
               const Cancel& cancel) override;
  bool can_checksum(const Cancel& cancel) override;
  Status checksum(const std::vector<std::string>& paths, Algorithm algorithm,
                  const ChecksumSink& sink, const Cancel& cancel) override;
  Result<std::map<std::string, std::string>> linked_files(const std::string& folder,
                                                          const Cancel& cancel) override;
  std::uint32_t own_user(const Cancel& cancel) override;
  std::vector<std::uint16_t> acl_masks(const std::vector<std::string>& paths,
                                       const Cancel& cancel) override;
  void expect_work(std::uint64_t files, std::uint64_t bytes) override;
  Status reconnect(const Cancel& cancel) override;

  Shell* shell() override { return tuning_.shell ? this : nullptr; }
  Result<std::vector<std::uint64_t>> compress(const Compression& work,
                                              const Cancel& cancel) override;
  Result<Space> space(const std::string& path, const Cancel& cancel) override;
  Result<std::string> run(const std::string& script, bool as_login, Millis patience,
                          const Cancel& cancel) override;

  /// What the login and the first lookup have shown.
  struct Findings {
    std::vector<std::string> extensions;
    std::vector<std::string> missing_extensions;
    std::string noise;
    Millis round_trip;
    std::string needs_a_person;
    Status helper;  ///< Why it does not serve. `not_found` if it is not installed.
  };
  [[nodiscard]] Findings findings() const;

private:
  [[nodiscard]] std::shared_ptr<Session> session() const;
  void settle_on_a_server(bool is_installed, const Cancel& cancel);

  std::unique_ptr<Host> host_;
  Tuning tuning_;
  const helper::Notes notes_;
  const Log log_;
  bool may_use_helper_ = true;
  std::atomic<bool> has_looked_for_helper_ = false;
  std::once_flag probed_;
  bool has_sha256sum_ = false;
  std::atomic<bool> may_show_acls_ = true;
  mutable std::mutex mutex_;
  std::shared_ptr<Session> session_;
  Status helper_;
  /// The first paths that the run has looked up, by which to know their machine.
  std::vector<std::string> landmarks_;
};

}  // namespace stage::sftp
