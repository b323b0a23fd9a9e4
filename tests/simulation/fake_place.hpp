#pragma once

#include "tests/simulation/world.hpp"

namespace stage::simulation {

/// One of the world's disks as a transport. It answers in an order that the seed chooses.
class FakePlace final : public Transport {
public:
  /// The near disk is like a local one, and the far one like OpenSSH's server.
  FakePlace(World& world, bool is_near)
      : world_(world), is_near_(is_near), disk_(is_near ? world.near : world.far) {}

  /// Makes get and put wait for all of their work, so that it can be reordered.
  bool gathers = false;

  [[nodiscard]] std::string identity() const override { return is_near_ ? "near" : "far"; }
  [[nodiscard]] Capabilities capabilities() const override;
  Result<std::vector<Result<Resolved>>> resolve(const std::vector<std::string>& paths,
                                                const Cancel& cancel) override;
  Status list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) override;
  Status get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) override;
  Status put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) override;
  Status apply(const std::vector<Change>& changes, const ChangeSink& sink,
               const Cancel& cancel) override;

private:
  struct Incoming {
    WriteTarget target;
    std::vector<Piece> pieces;
  };

  /// Does `work` as one step, unless a fault prevents it. Fails if that ends the call.
  template <class T>
  Result<Result<T>> step(const char* verb, const std::string& path,
                         const std::function<Result<T>(Fault)>& work);
  template <class T>
  void shuffle(std::vector<T>& items, const std::function<std::string(const T&)>& name) const;

  [[nodiscard]] Result<Entry> entry_at(const std::string& path) const;
  [[nodiscard]] Status expect(const std::string& path, const std::optional<Stamp>& stamp) const;
  Status read(const ReadRequest& request, ReadSink& sink);
  Status write(JobId job, const Incoming& file, WriteSink& sink);
  Result<Outcome> fill_temporary(const Incoming& file, std::size_t from, std::size_t to);
  Result<Outcome> carry_out(const Change& change);

  World& world_;
  const bool is_near_;
  Disk& disk_;
};

}  // namespace stage::simulation
