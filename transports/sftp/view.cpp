#include "transports/sftp/view.hpp"

#include <algorithm>

namespace stage::sftp {
namespace {

constexpr std::string_view kBootId = "/proc/sys/kernel/random/boot_id";
constexpr std::string_view kMounts = "/proc/self/ns/mnt";

/// A few requests on one lane, outside any pipeline.
class Questions {
public:
  Questions(Channel& lane, ReplyRouter& router) : lane_(lane), router_(router) {}
  ~Questions() {
    if (first_id_ && asked_ == 0) router_.give_back(*first_id_);
  }

  template <class... Fields>
  void ask(Type type, const Fields&... fields) {
    append_packet(packets_, type, first_id_.value_or(0) + asked_++, fields...);
  }

  /// In the order of the questions since the last call.
  Result<std::vector<Reply>> answers(Millis patience, const Cancel& cancel) {
    if (!first_id_) return malformed_reply();
    lane_.send(std::exchange(packets_, {}));
    std::vector<Reply> all;
    std::vector<Reply> more;
    for (const auto deadline = Steady::now() + patience; all.size() < asked_;) {
      if (cancel.requested() || Steady::now() > deadline) return cancelled_error();
      mailbox_->wait(kCancelPoll, more);
      std::ranges::move(more, std::back_inserter(all));
    }
    if (all.size() != std::exchange(asked_, 0)) return unasked_reply();
    std::ranges::sort(all, {}, &Reply::id);
    return all;
  }

private:
  Channel& lane_;
  ReplyRouter& router_;
  const std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  const std::optional<std::uint32_t> first_id_ = router_.reserve_ids(mailbox_);
  std::uint32_t asked_ = 0;
  std::string packets_;
};

}  // namespace

bool View::may_follow(const View& first) const {
  return machine == first.machine && std::ranges::equal(times, first.times, std::greater_equal());
}

Result<View> view_through(Channel& lane, ReplyRouter& router, const std::vector<std::string>& paths,
                          Millis patience, const Cancel& cancel) {
  Questions questions(lane, router);
  for (const std::string& path : paths) questions.ask(Type::stat, path);
  questions.ask(Type::readlink, kMounts);
  questions.ask(Type::open, kBootId, kOpenRead, Attributes{});
  STAGE_ASSIGN(const std::vector<Reply> replies, questions.answers(patience, cancel));
  View view;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const auto entry = replies[i].entry();
    view.times.push_back(entry ? std::optional(entry->stamp.mtime) : std::nullopt);
  }
  if (const auto mounts = replies[paths.size()].name()) view.machine = *mounts;
  const auto boot_id = replies.back().handle();
  if (!boot_id) return view;
  questions.ask(Type::read, *boot_id, std::uint64_t{0}, std::uint32_t{64});
  questions.ask(Type::close, *boot_id);
  STAGE_ASSIGN(std::vector<Reply> read, questions.answers(patience, cancel));
  if (const auto text = read[0].take_data()) view.machine += *text;
  return view;
}

}  // namespace stage::sftp
