#pragma once

#include "sync/copy/copier.hpp"
#include "sync/packs/packs.hpp"
#include "sync/relayed_transport.hpp"

namespace stage::backup {

/// A file that is on its way into a pack of its own, or has got there.
struct LonePack {
  std::string stem;  ///< Its path without a suffix.
  std::uint16_t widest_mode = 0600;
  bool is_tied = false;  ///< See Pack.
  Member member;
  /// The parts that are there.
  PackShape shape;
  /// What has been written, by its paths.
  ByName<Entry> files;
};

/// A destination for copy_files() that makes each file a pack. A large one becomes several parts,
/// and a stopped run goes on after the last that landed. No part is ever added to, so no nonce
/// serves twice.
class LonePacks final : public RelayedTransport {
public:
  LonePacks(Transport& place, FileStyle style)
      : RelayedTransport(place), style_(std::move(style)) {}

  /// Before the job's first piece. It goes on with `begun` if the write resumes.
  void expect(JobId job, LonePack fresh, std::optional<LonePack> begun = {});
  /// Before its last piece: what the index is to say.
  void describe(JobId job, const Item& item);
  /// As it stands when the sink hears that some of it is safe, or that it is done.
  [[nodiscard]] LonePack pack_of(JobId job) const;
  /// Once put() has ended: the files of the packs that failed, or were not gone on with.
  [[nodiscard]] std::vector<std::string> leftovers() const;

  [[nodiscard]] Capabilities capabilities() const override { return {}; }
  [[nodiscard]] std::shared_ptr<Checksum> start_checksum() const override { return nullptr; }
  Status put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) override;

private:
  class Packer;
  struct Expected {
    LonePack pack;
    std::optional<LonePack> begun;
    std::optional<Item> item;
    bool has_failed = false;
  };

  const FileStyle style_;
  mutable std::mutex mutex_;
  std::map<JobId, Expected> expected_;
  std::vector<std::string> given_up_;
};

}  // namespace stage::backup
