#include "cli/transfer/watch.hpp"

#include <unistd.h>

#include <array>
#include <ctime>

#include "base/backoff.hpp"
#include "base/platform/sockets.hpp"
#include "sync/watch/saves.hpp"

namespace stage::cli {
namespace {

constexpr Millis kShortestPoll{1'000};
/// Events miss what other machines write on a shared disk, so everything is looked at now and then.
constexpr Millis kShortestRecheck{60'000};
/// A look at everything is followed by a pause of this many times its processor time.
constexpr int kRestPerWork = 150;
/// By then the second is over in which a copy's stamp could hide an edit.
constexpr Millis kConfirmAfter{1'100};
constexpr Backoff kWatchRetries{.first = 500ms, .longest = 10s};

Millis processor_time() { return Millis(std::clock() / (CLOCKS_PER_SEC / 1000)); }

bool wait_for_enter(const Cancel& cancel) {
  while (!becomes_readable(STDIN_FILENO, 4 * kCancelPoll)) {
    if (cancel.requested()) return false;
  }
  std::array<char, 1024> line;
  return ::read(STDIN_FILENO, line.data(), line.size()) > 0;
}

class Watch {
public:
  Watch(Transfer& transfer, TransferFlags& flags, Context& context)
      : transfer_(transfer),
        flags_(flags),
        context_(context),
        cancel_(context.interrupted),
        saves_(flags.options) {
    const bool is_local = std::ranges::all_of(
        transfer.sources(), [](const Place& source) { return source.host.empty(); });
    if (is_local && !flags.options.unpack) flags.options.listener = &saves_;
  }
  ~Watch() { flags_.options.listener = nullptr; }

  Status run(const std::function<void()>& after_first_run) {
    STAGE_TRY(run_first());
    after_first_run();
    context_.console.say("Watching for changes. Ctrl-C ends it.");
    for (;;) {
      const Saves saves = saves_.wait(
          unconfirmed_.empty() ? next_look_ : std::min(next_look_, confirm_at_), cancel_);
      if (cancel_.requested()) return cancelled_error();
      STAGE_TRY(recover_from(catch_up(saves), !saves.empty()));
    }
  }

private:
  [[nodiscard]] bool hears_saves() const {
    return flags_.options.listener != nullptr && saves_.sees_all();
  }

  template <class Look>
  Status timed(Look look) {
    const Millis work = processor_time();
    Status status = look();
    const Millis rest =
        std::max(hears_saves() ? kShortestRecheck : kShortestPoll,
                 // A first copy's work says nothing of what a look costs.
                 std::min(kRestPerWork * (processor_time() - work), 2 * last_rest_));
    last_rest_ = rest;
    next_look_ = Steady::now() + rest;
    return status;
  }

  /// A job that is still in the queue has no log yet.
  Status run_first() {
    for (;;) {
      Status status = timed([this] { return transfer_.run(); });
      if (!status.is(Reason::no_match)) return status;
      say_once(status.error().message + " yet; waiting for it");
      if (!cancel_.sleep_until(Steady::now() + kShortestPoll)) return cancelled_error();
      STAGE_TRY(reconnect());
      STAGE_TRY(transfer_.land());
    }
  }

  Status catch_up(Saves saves) {
    const bool look_is_due = Steady::now() >= next_look_;
    if (saves.empty() && !look_is_due) {
      if (Steady::now() < confirm_at_) return {};
      saves.paths = std::exchange(unconfirmed_, {});
    } else {
      unconfirmed_.insert(saves.paths.begin(), saves.paths.end());
      confirm_at_ = Steady::now() + kConfirmAfter;
    }
    const Mapping* only = transfer_.only_mapping();
    const bool may_select = !look_is_due && only != nullptr &&
                            only->source.entry->kind == Kind::folder && !keeps_listings_;
    auto selection =
        may_select ? selection_of(saves, only->source.path, flags_.options) : std::nullopt;
    if (selection && selection->children.empty()) return {};
    if (!selection) return look_at_everything();
    STAGE_TRY(reconnect());
    return keeps_listings_ ? look_at_everything() : transfer_.run_for(std::move(*selection));
  }

  Status look_at_everything() {
    unconfirmed_.clear();
    STAGE_TRY(reconnect());
    return timed([this] { return transfer_.run_again(); });
  }

  Status reconnect() {
    std::vector<Place> places = transfer_.sources();
    places.push_back(transfer_.destination());
    for (const Place& place : places) {
      if (logs_in_anew_ && !place.host.empty()) context_.places.close_kind_of(place);
    }
    for (const Place& place : places) {
      STAGE_ASSIGN(Transport* const transport, context_.places.open(place));
      STAGE_TRY(transport->reconnect(cancel_));
      if (!transport->capabilities().keeps_listings) continue;
      keeps_listings_ = true;
      context_.places.close_kind_of(place);
    }
    logs_in_anew_ = false;
    return {};
  }

  /// A prompt that no one answers counts as a failed login, so one comes only when someone is
  /// there.
  Status wait_for_the_user(const Error& cause, bool has_just_saved) {
    if (has_just_saved) return {};
    if (flags_.options.listener != nullptr) {
      say_once("the login has ended; the next save asks for a new one");
      while (saves_.wait(Steady::now() + 1h, cancel_).empty()) {
        if (cancel_.requested()) return cancelled_error();
      }
      return {};
    }
    if (::isatty(STDIN_FILENO) == 0) return cause;
    context_.console.ask("The login has ended. Press Enter to log in again.");
    return wait_for_enter(cancel_) ? Status{} : cancelled_error();
  }

  static bool may_pass(const Status& status) {
    return status.is(Reason::locked) || status.is(Reason::needs_prompt) || lost_the_link(status) ||
           !(status.is(ErrorKind::guard) || ends_the_run(status));
  }

  Status recover_from(Status status, bool has_just_saved) {
    for (int failures = 0; !status; ++failures) {
      if (!may_pass(status)) return status;
      if (status.is(Reason::needs_prompt)) {
        STAGE_TRY(wait_for_the_user(status.error(), has_just_saved));
        logs_in_anew_ = true;
      } else {
        // Another run of the user's own, such as a pull, is soon over.
        if (!status.is(Reason::locked)) say_once(status.error().message + "; the watch goes on");
        if (!cancel_.sleep_until(Steady::now() + kWatchRetries.delay(std::min(failures, 8))))
          return cancelled_error();
      }
      status = look_at_everything();
      if (status && !std::exchange(last_said_, "").empty())
        context_.console.note("up to date again");
    }
    return {};
  }

  void say_once(const std::string& text) {
    if (std::exchange(last_said_, text) != text) context_.console.firm_note(text);
  }

  Transfer& transfer_;
  TransferFlags& flags_;
  Context& context_;
  const Cancel& cancel_;
  SaveWatcher saves_;
  Steady::time_point next_look_;
  Millis last_rest_ = kShortestPoll / 2;
  /// Files that were just sent. Looking at them again spares the next save from reading them back.
  std::set<std::string> unconfirmed_;
  Steady::time_point confirm_at_;
  bool keeps_listings_ = false;
  bool logs_in_anew_ = false;
  std::string last_said_;
};

}  // namespace

Status watch(Transfer& transfer, TransferFlags& flags, Context& context,
             const std::function<void()>& after_first_run) {
  return Watch(transfer, flags, context).run(after_first_run);
}

}  // namespace stage::cli
