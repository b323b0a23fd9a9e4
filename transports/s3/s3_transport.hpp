#pragma once

#include "transports/s3/store.hpp"

namespace stage::s3 {

/// An S3 store as a place, with its buckets as the folders at the top. docs/s3.md has its rules.
class S3Transport final : public Transport {
public:
  /// `state_folder` is on this machine.
  S3Transport(std::unique_ptr<Api> api, const std::string& state_folder);

  /// It leaves the keys out, as they rotate.
  [[nodiscard]] std::string identity() const override { return "s3 " + api_->settings.host(); }
  [[nodiscard]] Capabilities capabilities() const override;
  Result<std::vector<Result<Resolved>>> resolve(const std::vector<std::string>& paths,
                                                const Cancel& cancel) override;
  Status list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) override;
  Status get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) override;
  Status put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) override;
  Status apply(const std::vector<Change>& changes, const ChangeSink& sink,
               const Cancel& cancel) override;
  Status checksum(const std::vector<std::string>& paths, Algorithm algorithm,
                  const ChecksumSink& sink, const Cancel& cancel) override;
  Result<AccountQuota> quota(const std::string& folder, const Cancel& cancel) override;
  Status reconnect(const Cancel& cancel) override;

  [[nodiscard]] Store& store() { return store_; }

private:
  const std::unique_ptr<Api> api_;
  Store store_;
};

}  // namespace stage::s3
