#pragma once

#include "tests/simulation/world.hpp"

namespace stage::simulation {

/// One of the world's disks as a transport. It answers in an order that the seed chooses.
class FakePlace final : public Transport {
public:
  /// The near disk is like a local one. The far one is like OpenSSH's server or, for one seed in
  /// three, like Drive. Any name but "near" is an address of the far disk. An intruder's steps meet
  /// no fault, and are taken while another run is suspended in one of its own.
  FakePlace(World& world, std::string name, bool is_an_intruder = false)
      : world_(world),
        name_(std::move(name)),
        is_near_(name_ == "near"),
        is_like_drive_(!is_near_ && world.seed % 3 == 0),
        is_an_intruder_(is_an_intruder),
        mutex_(is_an_intruder ? world.intruders_mutex : world.mutex),
        disk_(is_near_ ? world.near : world.far) {}

  /// Makes get and put wait for all of their work, so that it can be reordered.
  bool gathers = false;

  [[nodiscard]] std::string identity() const override { return name_; }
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
  const std::string name_;
  const bool is_near_;
  const bool is_like_drive_;
  const bool is_an_intruder_;
  std::mutex& mutex_;
  Disk& disk_;
};

}  // namespace stage::simulation
