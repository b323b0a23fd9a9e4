#include "transports/sftp/helper/stream.hpp"

#include "transports/sftp/helper/messages.hpp"

namespace stage::sftp::helper {
namespace {

constexpr int kPartsAskedAhead = 16;

class Stream : public std::enable_shared_from_this<Stream> {
public:
  Stream(Pipeline& pipeline, LaneId lane, StreamReader reader)
      : pipeline_(pipeline), lane_(lane), reader_(std::move(reader)) {}

  template <class Argument>
  void ask(std::string_view extension, const Argument& argument) {
    ++asked_;
    pipeline_.send(
        lane_, Type::extended, [self = shared_from_this()](Reply& reply) { self->take(reply); },
        extension, argument);
  }

private:
  void take(const Reply& reply) {
    --asked_;
    if (has_ended_) return;
    Fields fields = reply.fields();
    const std::uint32_t ticket = fields.u32();
    const bool is_last = fields.u32() != 0;
    const std::string_view part = fields.text();
    const Status taken = reply.type() == Type::extended_reply && fields.ok()
                             ? reader_.on_part(part, is_last)
                             : reply.error();
    has_ended_ = is_last || !taken;
    if (has_ended_) return reader_.on_end(taken);
    while (asked_ < kPartsAskedAhead) ask(kMore, ticket);
  }

  Pipeline& pipeline_;
  const LaneId lane_;
  const StreamReader reader_;
  int asked_ = 0;
  bool has_ended_ = false;
};

}  // namespace

void ask_for_stream(Pipeline& pipeline, LaneId lane, std::string_view extension,
                    const std::string& message, StreamReader reader) {
  std::make_shared<Stream>(pipeline, lane, std::move(reader))->ask(extension, message);
}

}  // namespace stage::sftp::helper
