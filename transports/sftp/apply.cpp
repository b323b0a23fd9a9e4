#include "transports/sftp/apply.hpp"

#include "transports/sftp/publish.hpp"

namespace stage::sftp {
namespace {

class Applier {
public:
  Applier(Pipeline& pipeline, const std::vector<Change>& changes, const ChangeSink& sink)
      : pipeline_(pipeline), changes_(changes), sink_(sink) {}

  bool refill() {
    for (; next_ < changes_.size() && pipeline_.can_claim(); ++next_) {
      start({next_, &changes_[next_], pipeline_.claim(0)});
    }
    return next_ == changes_.size();
  }

private:
  struct Task {
    std::size_t index;
    const Change* change;
    Claim claim;
  };

  void start(const Task& task) {
    switch (task.change->op) {
      case Change::Op::inspect: return inspect(task);
      case Change::Op::make_folder: return make_folder(task);
      case Change::Op::make_link: return make_link(task);
      case Change::Op::set_metadata:
        return if_as_expected(task, [this, task] { set_metadata(task); });
      case Change::Op::remove:
        return if_as_expected(task, [this, task] { remove(task, Type::remove); });
      case Change::Op::hard_link: return hard_link(task);
      case Change::Op::link_in_place: return link_in_place(task);
      case Change::Op::rename: return if_as_expected(task, [this, task] { rename_if_free(task); });
      case Change::Op::rename_over: return put_in_place(task);
      case Change::Op::remove_folder: return remove(task, Type::rmdir);
    }
  }

  void report(const Task& task, Result<Outcome> outcome) {
    pipeline_.release(task.claim);
    sink_(task.index, std::move(outcome));
  }

  void look(const Task& task, std::function<void(Result<Entry>)> then) {
    pipeline_.send(
        task.claim.lane, Type::lstat,
        [then = std::move(then)](Reply& reply) { then(reply.entry()); }, task.change->path);
  }

  void inspect(const Task& task) {
    look(task, [this, task](Result<Entry> entry) {
      entry ? report(task, Outcome{std::move(*entry)}) : report(task, entry.error());
    });
  }

  void if_as_expected(const Task& task, const std::function<void()>& then) {
    const std::optional<Entry>& expected = task.change->expected;
    if (!expected || expected->kind == Kind::folder) return then();
    look(task, [this, task, then](const Result<Entry>& now) {
      if (!now) return report(task, now.error());
      task.change->finds_as_expected(*now) ? then() : report(task, changed_since_scan());
    });
  }

  /// Sends a change and, without waiting, the LSTAT that shows its result. The protocol keeps
  /// requests about one file in order.
  void change_and_look(const Task& task, Type type, const Attributes& attributes,
                       std::function<void(const Reply&, Result<Entry>)> then) {
    struct Answers {
      std::optional<Reply> changed;
      std::optional<Reply> seen;
    };
    const auto take = [answers = std::make_shared<Answers>(),
                       then = std::move(then)](std::optional<Reply> Answers::*which) {
      return [answers, then, which](Reply& reply) {
        (*answers).*which = std::move(reply);
        if (answers->changed && answers->seen) then(*answers->changed, answers->seen->entry());
      };
    };
    pipeline_.send(task.claim.lane, type, take(&Answers::changed), task.change->path, attributes);
    pipeline_.send(task.claim.lane, Type::lstat, take(&Answers::seen), task.change->path);
  }

  void make_folder(const Task& task) {
    const auto made = [this, task](const Reply& reply, Result<Entry> entry) {
      if (!entry && reply.status()) return inspect(task);
      if (!entry) return report(task, reply.storage_error());
      if (entry->kind != Kind::folder) return report(task, not_a_folder());
      report(task, Outcome{std::move(*entry)});
    };
    change_and_look(task, Type::mkdir, {task.change->mode.value_or(0777)}, made);
  }

  // A new link is made under its own name: OpenSSH's RENAME would replace a dangling one.
  void make_link(const Task& task) {
    const std::string& name = task.change->expected ? task.change->temporary : task.change->path;
    const auto made = [this, task, &name](Reply& reply) {
      const Change& change = *task.change;
      if (!reply.status()) {
        return look(task, [this, task, cause = reply.storage_error()](const Result<Entry>& there) {
          report(task, there && !task.change->expected ? changed_since_scan() : cause);
        });
      }
      if (change.mtime && pipeline_.extensions().lsetstat) {
        pipeline_.send_and_forget(task.claim.lane, Type::extended, kLsetstat, name,
                                  Attributes{std::nullopt, change.mtime, wall_clock().seconds});
      }
      change.expected ? put_in_place(task) : inspect(task);
    };
    // OpenSSH takes the target first, against the draft, and other servers have followed it.
    pipeline_.send(task.claim.lane, Type::symlink, made, task.change->target, name);
  }

  void put_in_place(const Task& task) {
    const Change& change = *task.change;
    const auto done = [this, task](const Status& published) {
      // A rename onto another name of the same file leaves both.
      if (task.change->op == Change::Op::link_in_place)
        pipeline_.send_and_forget(task.claim.lane, Type::remove, task.change->temporary);
      published ? inspect(task) : report(task, published.error());
    };
    publish(pipeline_,
            {task.claim.lane, change.temporary, change.path, change.expected_stamp(), done});
  }

  void set_metadata(const Task& task) {
    const Change& change = *task.change;
    // The access time is written back as it was: a purge goes by it.
    const std::int64_t atime = change.expected ? change.expected->atime : wall_clock().seconds;
    const auto set = [this, task](const Reply& reply, Result<Entry> entry) {
      if (!entry) return report(task, entry.error());
      const Status status = reply.status();
      report(task,
             Outcome{std::move(*entry), status ? std::nullopt : std::optional(status.error())});
    };
    change_and_look(task, Type::setstat, {change.mode, change.mtime, atime}, set);
  }

  void hard_link(const Task& task) {
    link(task, task.change->path, task.change->target, [this, task] { inspect(task); });
  }

  void link_in_place(const Task& task) {
    const Change& change = *task.change;
    if (!change.expected)
      return link(task, change.target, change.path, [this, task] { inspect(task); });
    link(task, change.target, change.temporary, [this, task] { put_in_place(task); });
  }

  void link(const Task& task, const std::string& file, const std::string& name,
            const std::function<void()>& then) {
    // rclone answers a request for a hard link with OK, and makes none.
    if (!pipeline_.extensions().hardlink || pipeline_.extensions().of_a_gateway())
      return report(task, Error{ErrorKind::failed, "the server cannot make hard links"});
    const auto linked = [this, task, then](Reply& reply) {
      reply.status() ? then() : report(task, reply.status().error());
    };
    pipeline_.send(task.claim.lane, Type::extended, linked, kHardlink, file, name);
  }

  void rename_if_free(const Task& task) {
    if (!pipeline_.extensions().of_a_gateway()) return rename(task);
    const auto seen = [this, task](Reply& reply) {
      const auto there = reply.entry();
      there.is(ErrorKind::not_found) ? rename(task)
                                     : report(task, there ? changed_since_scan() : there.error());
    };
    pipeline_.send(task.claim.lane, Type::lstat, seen, task.change->target);
  }

  void rename(const Task& task) {
    const auto renamed = [this, task](Reply& reply) {
      reply.status() ? report(task, Outcome{}) : report(task, reply.status().error());
    };
    pipeline_.send(task.claim.lane, Type::rename, renamed, task.change->path, task.change->target);
  }

  void remove(const Task& task, Type type) {
    const auto removed = [this, task](Reply& reply) {
      const Status status = reply.status();
      status ? report(task, Outcome{}) : report(task, status.error());
    };
    pipeline_.send(task.claim.lane, type, removed, task.change->path);
  }

  Pipeline& pipeline_;
  const std::vector<Change>& changes_;
  const ChangeSink& sink_;
  std::size_t next_ = 0;
};

}  // namespace

Status apply_changes(const std::shared_ptr<Session>& session, const std::vector<Change>& changes,
                     const ChangeSink& sink, const Cancel& cancel) {
  if (changes.empty()) return {};
  Pipeline pipeline(session);
  Applier applier(pipeline, changes, sink);
  return pipeline.run([&] { return applier.refill(); }, cancel);
}

}  // namespace stage::sftp
