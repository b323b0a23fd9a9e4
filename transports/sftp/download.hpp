#pragma once

#include <map>

#include "base/files.hpp"
#include "transports/read_witness.hpp"
#include "transports/sftp/pipeline.hpp"

namespace stage::sftp {

/// One file of any size, read through as many lanes as it is worth and delivered in order.
class Download : public std::enable_shared_from_this<Download> {
public:
  /// `in_flight` counts the bytes that all of a call's files have asked for and not delivered.
  Download(Pipeline& pipeline, ReadSink& sink, std::uint64_t& in_flight, ReadRequest request)
      : pipeline_(pipeline), sink_(sink), in_flight_(in_flight), request_(std::move(request)) {}

  /// Sends what requests the window allows.
  void advance();
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] std::uint64_t unrequested() const;

private:
  struct Handle {
    Claim claim;
    std::string id;
    std::optional<Stamp> stamp;  ///< Once it is open.
  };

  void open_on(Claim claim);
  void on_opened(std::size_t index, const Result<Entry>& entry);
  void start_delivering(Entry opened);
  [[nodiscard]] bool may_be_mistaken() const;
  [[nodiscard]] bool is_usable(std::size_t index) const;
  void open_more_lanes();
  [[nodiscard]] std::optional<LaneId> lane_worth_opening() const;
  [[nodiscard]] std::optional<std::size_t> freest_handle() const;
  void read(std::size_t index, std::uint64_t offset, std::uint32_t size);
  /// What the similar file has there, if it has all of it.
  [[nodiscard]] std::string similar_bytes(std::uint64_t offset, std::uint32_t size) const;
  void deliver();
  void judge();
  void end(Status outcome);
  /// Sends a request, keeping the file alive until its answer.
  template <class... Fields>
  void ask(std::size_t index, Type type, Handler handler, const Fields&... fields);
  void close_when_quiet();

  Pipeline& pipeline_;
  ReadSink& sink_;
  std::uint64_t& in_flight_;
  const ReadRequest request_;
  Fd similar_;
  std::vector<Handle> handles_;
  std::optional<Entry> opened_;
  std::optional<ReadWitness> witness_;
  std::uint64_t end_ = 0;
  std::uint64_t requested_to_ = 0;
  std::uint64_t delivered_to_ = 0;
  std::map<std::uint64_t, std::string> arrived_;
  int unanswered_ = 0;
  bool judging_ = false;
  /// The witness may ask for one before the one that is delivered, or for one after it.
  enum class Reading { before, delivered, again } reading_ = Reading::delivered;
  bool ended_ = false;
};

}  // namespace stage::sftp
