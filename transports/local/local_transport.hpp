#pragma once

#include "base/machine.hpp"
#include "transports/channel.hpp"
#include "transports/transport.hpp"

namespace stage {

/// This machine's files. Each call runs a few threads, since a cluster's file system answers
/// metadata requests slowly but in parallel.
class LocalTransport final : public Transport, public Shell {
public:
  [[nodiscard]] std::string identity() const override { return "local"; }
  [[nodiscard]] Address address() const override { return {user_name(), host_name()}; }
  [[nodiscard]] Capabilities capabilities() const override {
    return {.local = true,
            .shows_inodes = true,
            .shows_ctime = true,
            .holes = true,
            .copies = true,
            .copies_parts = true,
            .is_a_disk = true};
  }

  Result<std::vector<Result<Resolved>>> resolve(const std::vector<std::string>& paths,
                                                const Cancel& cancel) override;
  Status list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) override;
  Status get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) override;
  Status put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) override;
  Status apply(const std::vector<Change>& changes, const ChangeSink& sink,
               const Cancel& cancel) override;

  Result<std::map<std::string, std::string>> linked_files(const std::string& folder,
                                                          const Cancel& cancel) override;
  Shell* shell() override { return this; }
  std::uint32_t own_user(const Cancel& cancel) override;
  std::vector<std::uint16_t> acl_masks(const std::vector<std::string>& paths,
                                       const Cancel& cancel) override;
  Result<Space> space(const std::string& path, const Cancel& cancel) override;
  Result<std::string> run(const std::string& script, bool as_login, Millis patience,
                          const Cancel& cancel) override;
};

}  // namespace stage
