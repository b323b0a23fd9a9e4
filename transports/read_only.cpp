#include "transports/read_only.hpp"

#include <cerrno>

namespace stage {
namespace {

class ReadOnly final : public Transport {
public:
  explicit ReadOnly(std::unique_ptr<Transport> place) : place_(std::move(place)) {}

  [[nodiscard]] std::string identity() const override { return "view of " + place_->identity(); }
  [[nodiscard]] Capabilities capabilities() const override { return place_->capabilities(); }

  Result<std::vector<Result<Resolved>>> resolve(const std::vector<std::string>& paths,
                                                const Cancel& cancel) override {
    return place_->resolve(paths, cancel);
  }
  Status list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) override {
    return place_->list(folders, sink, cancel);
  }
  Status get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) override {
    return place_->get(files, sink, cancel);
  }
  bool can_checksum(const Cancel& cancel) override { return place_->can_checksum(cancel); }
  Status checksum(const std::vector<std::string>& paths, Algorithm algorithm,
                  const ChecksumSink& sink, const Cancel& cancel) override {
    return place_->checksum(paths, algorithm, sink, cancel);
  }
  std::optional<Digest> recorded_digest(const std::string& path, const Stamp& stamp,
                                        const Cancel& cancel) override {
    return place_->recorded_digest(path, stamp, cancel);
  }

  Status put(Queue<Piece>& /*pieces*/, WriteSink& /*sink*/, const Cancel& /*cancel*/) override {
    return error_from_errno(EROFS);
  }
  Status apply(const std::vector<Change>& /*changes*/, const ChangeSink& /*sink*/,
               const Cancel& /*cancel*/) override {
    return error_from_errno(EROFS);
  }

private:
  std::unique_ptr<Transport> place_;
};

}  // namespace

std::unique_ptr<Transport> read_only(std::unique_ptr<Transport> place) {
  return std::make_unique<ReadOnly>(std::move(place));
}

}  // namespace stage
