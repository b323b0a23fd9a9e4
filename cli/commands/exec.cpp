#include "cli/commands/exec.hpp"

#include <fmt/format.h>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "cli/commands/exec_flags.hpp"
#include "cli/exhaustion.hpp"
#include "cli/output/progress.hpp"
#include "cli/signals.hpp"
#include "cli/syntax/invocation.hpp"
#include "exec/in/node_copy.hpp"
#include "exec/out/resume.hpp"

namespace stage::cli {
namespace {

/// Set for the runs that srun starts on each node: "fill" before the command, and "clear" after it.
constexpr const char* kNodeTask = "STAGE_NODE_TASK";

/// The line at the foot of a terminal, while inputs arrive.
class InputProgress final : public Observer {
public:
  explicit InputProgress(Console& console) : progress_(std::in_place, console) {}
  void on_phase(Phase phase, std::uint64_t files, std::uint64_t bytes) override {
    progress_->begin(phase, files, bytes);
  }
  void on_examined(std::uint64_t count) override { progress_->add_files(count); }
  void on_bytes(std::uint64_t count) override { progress_->add_bytes(count); }
  void end() { progress_.reset(); }

private:
  std::optional<Progress> progress_;
};

/// One run of `exec`, from the node's empty disk to the last save.
class JobRun {
public:
  JobRun(ExecFlags& flags, Context& context)
      : flags_(flags),
        context_(context),
        cancel_(context.interrupted),
        log_{[&context](const std::string& text) { context.console.note(text); },
             [&context](const std::string& text) { context.console.warning(text); },
             [&context](const std::string& text) { context.console.detail("stage: " + text); }},
        progress_(context.console) {}

  Result<exec::Ending> run(const std::vector<std::string>& words) {
    STAGE_ASSIGN(const exec::Policy policy, flags_.policy(allocation_));
    STAGE_TRY(open_places());
    const std::string task = environment(kNodeTask);
    if (task != "clear") STAGE_TRY(prepare());
    progress_.end();
    give_memory_back_promptly(true);
    if (copy_ && !task.empty()) {
      task == "fill" ? copy_->leave_for_others() : copy_->claim();
      return exec::Ending();
    }
    if (output_) say_how_it_is_saved(policy);
    const bool has_other_nodes = copy_ && allocation_.nodes() > 1;
    if (has_other_nodes) STAGE_TRY(on_each_node("fill"));
    auto ending = supervise(words, policy);
    if (has_other_nodes) (void)on_each_node("clear");
    return ending;
  }

private:
  Status open_places() {
    const cluster::Site* site = context_.places.site_of("");
    STAGE_ASSIGN(disk_, exec::NodeDisk::open(site == nullptr ? "" : site->node_disk));
    STAGE_ASSIGN(inputs_, flags_.inputs(context_));
    if (!inputs_.empty())
      copy_.emplace(disk_, allocation_.identity(), inputs_, log_, progress_, cancel_);
    if (!flags_.out) return {};
    STAGE_ASSIGN(exec::OutputRequest request, flags_.output(context_));
    const std::string shown = request.backup.shown;
    Status opened = output_.emplace(std::move(request), disk_, context_.local, log_).open(cancel_);
    if (!opened.is(Reason::locked)) return opened;
    return opened.error().within(shown).with_hint("give each job an --out of its own");
  }

  Status prepare() {
    Demand inputs;
    if (copy_) {
      STAGE_ASSIGN(inputs, copy_->plan());
      STAGE_TRY(disk_.check_room(context_.local, inputs, cancel_));
    }
    if (output_) {
      const auto admit = [&](const Demand& more) {
        const Demand all{inputs.files + more.files, inputs.bytes + more.bytes};
        return output_->is_shared() ? Status{} : disk_.check_room(context_.local, all, cancel_);
      };
      give_memory_back_promptly(true);
      STAGE_ASSIGN(has_resumed_, exec::resume(*output_, admit, log_, cancel_));
      give_memory_back_promptly(false);
    }
    // Several nodes are filled at the same time, this one too.
    if (copy_ && allocation_.nodes() > 1) copy_->give_way();
    return copy_ && allocation_.nodes() == 1 ? copy_->fill() : Status{};
  }

  void say_how_it_is_saved(const exec::Policy& policy) const {
    const backup::BackupOptions& options = output_->request().options;
    log_.note(fmt::format(
        "out: saved after each checkpoint and every {}, keeping {} of each series, {} of each file "
        "and {}",
        format_duration(policy.every / 1s),
        counted(options.retention.rotated, "rotated checkpoint"),
        counted(options.keep_versions.value_or(0), "version"),
        counted(options.retention.last, "snapshot")));
  }

  Status on_each_node(const std::string& task) {
    CommonFlags common = context_.flags;
    const auto is_passed_on = [](const std::string& name) {
      return is_a_setting(name) || is_among(name, "--quiet --verbose --in");
    };
    Program srun = allocation_.on_each_node();
    srun.environment.push_back(fmt::format("{}={}", kNodeTask, task));
    srun.words.insert(srun.words.end(), {context_.own_path(), "exec"});
    for (const std::vector<Flag>& flags : {common.flags(), flags_.flags()})
      std::ranges::move(words_for(flags, is_passed_on), std::back_inserter(srun.words));
    srun.words.insert(srun.words.end(), {"--", "true"});
    // Every node says the same of each input.
    std::set<std::string> said;
    const auto pass_on = [&](std::string_view line, Stream /*stream*/) {
      if (said.emplace(line.substr(0, line.rfind(" ("))).second)
        log_.warning(std::string(line.starts_with("stage: ") ? line.substr(7) : line));
    };
    STAGE_ASSIGN(const int code,
                 stage::supervise(srun, {pass_on, [this] { return cancel_.requested(); }}));
    if (cancel_.requested()) return cancelled_error();
    return code == 0 ? Status{} : Error{ErrorKind::failed, "the inputs did not reach every node"};
  }

  Result<exec::Ending> supervise(const std::vector<std::string>& words,
                                 const exec::Policy& policy) {
    Program command{.words = words, .has_our_streams = true};
    if (copy_) command.environment.push_back("STAGE_IN=" + copy_->folder());
    if (output_) command.environment.push_back("STAGE_OUT=" + output_->folder());
    exec::Supervisor supervisor(output_ ? &*output_ : nullptr, allocation_, policy, log_);
    STAGE_TRY(supervisor.prepare(output_ && (has_resumed_ || output_->is_shared()), cancel_));
    const SignalDiversion diversion(std::bind_front(&exec::Supervisor::on_signal, &supervisor));
    if (const Status started = cancel_.requested() ? cancelled_error() : supervisor.start(command);
        !started) {
      if (started.is(ErrorKind::cancelled)) return started.error();
      context_.console.error(started.error().sentence());
      // As a shell has it.
      return exec::Ending{started.is(ErrorKind::not_found) ? 127 : 126};
    }
    return supervisor.see_it_through();
  }

  ExecFlags& flags_;
  Context& context_;
  const Cancel& cancel_;
  const exec::Log log_;
  const exec::Allocation allocation_;
  InputProgress progress_;
  exec::NodeDisk disk_;
  std::vector<exec::Input> inputs_;
  std::optional<exec::NodeCopy> copy_;
  std::optional<exec::Output> output_;
  bool has_resumed_ = false;
};

class Exec final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "exec",
        .operands = {.shown = "-- COMMAND...",
                     .least = 1,
                     .most = Operands::kAny,
                     .follow_dashes = true},
        .summary = "run a job on its node's disk, and keep its work safe",
        .description =
            "Brings each --in to the node's disk, in $STAGE_IN, and fills $STAGE_OUT from the "
            "backup "
            "--out. It then runs COMMAND, and saves $STAGE_OUT soon after each checkpoint, at "
            "intervals, before the time limit and at the end. The exit code is the command's, or 5 "
            "if that succeeded and the last save did not.",
        .flags = flags_.flags(),
        .examples = {{"stage exec --in imagenet --out runs/42 -- sh train.sh",
                      "the whole of a job script; train.sh uses $STAGE_IN and $STAGE_OUT"},
                     {"stage exec --requeue --out runs/42 -- sh train.sh",
                      "for work that takes longer than one job may"},
                     {"stage exec --dir ~/scratch/42 --out runs/42 -- srun python train.py",
                      "on several nodes"}},
        .as_job = {.allowed = false}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    context.console.leave_stdout_alone();
    ignore_user_signals();
    STAGE_ASSIGN(ending_, JobRun(flags_, context).run(operands));
    if (ending_->exit_code == 0 && !ending_->saved) return ExitCode::unsaved;
    return static_cast<ExitCode>(ending_->exit_code);
  }

  void describe(Json& document) const override {
    document
        .integer("command_exit_code", ending_ ? std::optional(ending_->exit_code) : std::nullopt)
        .flag("saved", ending_ && ending_->saved && ending_->saves > 0)
        .count("saves", ending_ ? ending_->saves : 0)
        .flag("requeued", ending_ && ending_->was_requeued);
  }

private:
  ExecFlags flags_;
  std::optional<exec::Ending> ending_;
};

}  // namespace

std::unique_ptr<Command> make_exec() { return std::make_unique<Exec>(); }

}  // namespace stage::cli
