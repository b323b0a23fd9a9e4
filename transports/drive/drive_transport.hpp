#pragma once

#include "transports/drive/drive.hpp"

namespace stage::drive {

/// My Drive, or a shared drive, as a place. docs/drive.md has its rules.
class DriveTransport final : public Transport {
public:
  /// `state_folder` is on this machine.
  DriveTransport(std::shared_ptr<Api> api, const std::string& shared_drive,
                 const std::string& state_folder);

  [[nodiscard]] std::string identity() const override { return identity_; }
  [[nodiscard]] std::string narrow_login() const override {
    return api_->credentials().sees_everything() ? "" : api_->credentials().fingerprint();
  }
  [[nodiscard]] Capabilities capabilities() const override { return kCapabilities; }

  Result<std::vector<Result<Resolved>>> resolve(const std::vector<std::string>& paths,
                                                const Cancel& cancel) override;
  Status list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) override;
  Status get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) override;
  Status put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) override;
  Status apply(const std::vector<Change>& changes, const ChangeSink& sink,
               const Cancel& cancel) override;

  bool can_checksum(const Cancel& /*cancel*/) override { return true; }
  Status checksum(const std::vector<std::string>& paths, Algorithm algorithm,
                  const ChecksumSink& sink, const Cancel& cancel) override;
  std::optional<Digest> recorded_digest(const std::string& path, const Stamp& stamp,
                                        const Cancel& cancel) override;
  [[nodiscard]] std::shared_ptr<Checksum> start_checksum() const override {
    return std::make_shared<Md5>();
  }
  Result<std::unique_ptr<Transport>> quick_view(const std::string& path,
                                                const Cancel& cancel) override;
  Result<AccountQuota> quota(const std::string& folder, const Cancel& cancel) override;

  [[nodiscard]] Drive& drive() { return drive_; }
  /// Makes "/" stand for this folder, before the first call.
  void root_at(const std::string& folder_id) {
    identity_ = "drive folder " + folder_id;
    drive_.folders.root_at(folder_id);
  }

private:
  const std::shared_ptr<Api> api_;
  const std::string shared_drive_;
  const std::string state_folder_;
  std::string identity_;
  Drive drive_;
};

}  // namespace stage::drive
