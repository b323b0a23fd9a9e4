#pragma once

#include "transports/transport.hpp"

namespace stage {

/// Passes on the calls that a destination gets. It is the base for a place that changes a few.
class RelayedTransport : public Transport {
public:
  explicit RelayedTransport(Transport& next) : next_(next) {}

  [[nodiscard]] std::string identity() const override { return next_.identity(); }
  [[nodiscard]] std::string narrow_login() const override { return next_.narrow_login(); }
  [[nodiscard]] Address address() const override { return next_.address(); }
  [[nodiscard]] Capabilities capabilities() const override { return next_.capabilities(); }
  [[nodiscard]] const Transport& beneath() const override { return next_.beneath(); }

  Result<std::vector<Result<Resolved>>> resolve(const std::vector<std::string>& paths,
                                                const Cancel& cancel) override {
    return next_.resolve(paths, cancel);
  }
  Status list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) override {
    return next_.list(folders, sink, cancel);
  }
  Status get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) override {
    return next_.get(files, sink, cancel);
  }
  Status put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) override {
    return next_.put(pieces, sink, cancel);
  }
  Status apply(const std::vector<Change>& changes, const ChangeSink& sink,
               const Cancel& cancel) override {
    return next_.apply(changes, sink, cancel);
  }

  [[nodiscard]] std::shared_ptr<Checksum> start_checksum() const override {
    return next_.start_checksum();
  }
  Result<std::vector<std::uint64_t>> compress(const Compression& work,
                                              const Cancel& cancel) override {
    return next_.compress(work, cancel);
  }
  bool can_checksum(const Cancel& cancel) override { return next_.can_checksum(cancel); }
  Status checksum(const std::vector<std::string>& paths, Algorithm algorithm,
                  const ChecksumSink& sink, const Cancel& cancel) override {
    return next_.checksum(paths, algorithm, sink, cancel);
  }
  std::optional<Digest> recorded_digest(const std::string& path, const Stamp& stamp,
                                        const Cancel& cancel) override {
    return next_.recorded_digest(path, stamp, cancel);
  }
  Result<std::unique_ptr<Transport>> quick_view(const std::string& path,
                                                const Cancel& cancel) override {
    return next_.quick_view(path, cancel);
  }
  std::uint32_t own_user(const Cancel& cancel) override { return next_.own_user(cancel); }
  std::vector<std::uint16_t> acl_masks(const std::vector<std::string>& paths,
                                       const Cancel& cancel) override {
    return next_.acl_masks(paths, cancel);
  }
  Shell* shell() override { return next_.shell(); }
  void expect_work(std::uint64_t files, std::uint64_t bytes) override {
    next_.expect_work(files, bytes);
  }
  Status reconnect(const Cancel& cancel) override { return next_.reconnect(cancel); }

protected:
  Transport& next_;
};

}  // namespace stage
