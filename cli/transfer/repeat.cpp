#include "cli/transfer/repeat.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/output/summary.hpp"
#include "cli/syntax/arguments.hpp"
#include "cli/syntax/invocation.hpp"
#include "cli/transfer/last_pairs.hpp"
#include "cli/transfer/watch.hpp"

namespace stage::cli {
namespace {

std::string line_of(const LastPair& pair) {
  return printable("stage " + pair.command + ' ' + shell_line(pair.words()));
}

Status refuse_to_choose(const std::string& command, const std::vector<LastPair>& pairs,
                        bool watches, Console& console) {
  if (pairs.empty()) {
    return usage_error(
        command +
            " takes SRC... DEST, so there are too few arguments, and this folder has no earlier " +
            command + " to repeat",
        "see stage " + command + " --help");
  }
  for (const LastPair& pair : pairs) {
    console.result(line_of(pair));
    console.detail("  to forget it, delete " + printable(pair.file));
  }
  return usage_error(fmt::format("this folder has {} pairs", pairs.size()),
                     watches
                         ? "type the one to watch"
                         : "type one of them, or add --all to do each; -v says how to forget one");
}

/// Pairs that are reached in the same way share their logins.
struct Logins {
  Logins(const Context& outer, CommonFlags its_flags)
      : flags(std::move(its_flags)),
        context{outer.console, outer.interrupted, flags, outer.program} {}

  CommonFlags flags;
  Context context;
};

class Repeater {
public:
  Repeater(TransferFlags& typed, Context& context, Tally& tally, std::vector<Landing>& landings)
      : context_(context), tally_(tally), landings_(landings) {
    CommonFlags common = context.flags;
    typed_words_ = words_for(common.flags(), is_a_setting);
    for (std::string& word : words_for(typed.copy_flags(), [](const std::string&) { return true; }))
      typed_words_.push_back(std::move(word));
  }

  Status repeat(LastPair pair) {
    context_.console.say("Repeating: " + line_of(pair));
    pair.flags.insert(pair.flags.end(), typed_words_.begin(), typed_words_.end());
    CommonFlags common;
    TransferFlags flags;
    std::vector<Flag> known = common.flags();
    for (Flag& flag : flags.copy_flags()) known.push_back(std::move(flag));
    STAGE_ASSIGN(const auto operands, parse_arguments(known, pair.words()));
    STAGE_ASSIGN(Context* const context, context_for(common));
    if (flags.dry_run) flags.options.mode = SyncOptions::Mode::preview;
    STAGE_TRY(flags.read(context->config()));
    Transfer transfer(pair.command, flags, *context, tally_);
    STAGE_TRY(transfer.plan(operands));
    landings_.insert(landings_.end(), transfer.landings().begin(), transfer.landings().end());
    return flags.watch
               ? watch(transfer, flags, *context,
                       [&] {
                         print_summary(context_.console, tally_, flags.options, /*finished=*/true);
                       })
               : transfer.run();
  }

private:
  Result<Context*> context_for(CommonFlags& common) {
    const auto [logins, is_new] =
        logins_.try_emplace(words_for(common.flags(), is_a_setting), context_, common);
    Context& context = logins->second.context;
    if (!is_new) return &context;
    Status ready = context.prepare();
    if (ready) ready = context.places.access.read_settings(common.config);
    if (ready) return &context;
    logins_.erase(logins);
    return ready.error();
  }

  Context& context_;
  Tally& tally_;
  std::vector<Landing>& landings_;
  std::vector<std::string> typed_words_;
  std::map<std::vector<std::string>, Logins> logins_;
};

}  // namespace

Status repeat_last_pairs(const std::string& command, TransferFlags& typed, Context& context,
                         Tally& tally, std::vector<Landing>& landings) {
  if (typed.array.size) return usage_error("--slurm takes SRC and DEST");
  STAGE_ASSIGN(const std::vector<LastPair> pairs, pairs_for(command));
  if (pairs.empty() || (pairs.size() > 1 && (!typed.all || typed.watch)))
    return refuse_to_choose(command, pairs, typed.watch, context.console);
  Repeater repeater(typed, context, tally, landings);
  // A cluster that is down does not keep the others from their copies.
  Status last_failure;
  for (const LastPair& pair : pairs) {
    Status status = repeater.repeat(pair);
    if (status) continue;
    if (!last_failure) context.console.error(last_failure.error().sentence());
    last_failure = std::move(status);
    if (last_failure.is(ErrorKind::cancelled)) break;
  }
  return last_failure;
}

}  // namespace stage::cli
