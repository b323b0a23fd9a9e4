#pragma once

#include "transports/http/room.hpp"
#include "transports/transport.hpp"

namespace stage::http {

/// Downloads files in ranges, several at a time, and bounds the bytes that they all hold.
class RangeReader {
public:
  struct Limits {
    std::uint64_t range_size;
    std::size_t ranges_of_a_file;
    std::uint64_t read_ahead;
  };
  /// Gives exactly that much. Called from several threads.
  using Fetch = std::function<Result<std::string>(std::uint64_t offset, std::uint64_t size,
                                                  const Cancel& cancel)>;
  using Take = std::function<Status(std::string)>;

  RangeReader(ReadSink& sink, Limits limits);

  /// `take` gets the ranges in order.
  Status read(std::uint64_t next, std::uint64_t end, const Fetch& fetch, const Take& take,
              const Cancel& cancel);
  /// Gives the sink a range, in pieces of the size that it expects.
  Status hand_over(JobId job, std::string data);
  /// Tells the sink how a file ended, unless that is the whole call's failure.
  Status finish(JobId job, Status outcome, const Cancel& cancel);

private:
  ReadSink& sink_;
  const Limits limits_;
  const std::uint64_t window_;
  Room room_;
};

}  // namespace stage::http
