#include "transports/sftp/publish.hpp"

namespace stage::sftp {
namespace {

class Publisher : public std::enable_shared_from_this<Publisher> {
public:
  Publisher(Pipeline& pipeline, Publication publication)
      : pipeline_(pipeline), job_(std::move(publication)) {}

  void start() {
    if (job_.replaces || pipeline_.extensions().of_a_gateway())
      return send(Type::lstat, &Publisher::on_old_file, job_.path);
    add();
  }

private:
  void add() {
    // Protocol 3's own RENAME refuses to replace, which is just what a new file needs.
    send(Type::rename, &Publisher::on_added, job_.temporary, job_.path);
  }

  template <class... Fields>
  void send(Type type, void (Publisher::*next)(Reply&), const Fields&... fields) {
    pipeline_.send(
        job_.lane, type,
        [self = shared_from_this(), next](Reply& reply) { ((*self).*next)(reply); }, fields...);
  }

  void on_added(Reply& reply) {
    if (reply.status()) return job_.done({});
    failure_ = reply.storage_error();
    send(Type::lstat, &Publisher::on_name_checked, job_.path);
  }

  void on_name_checked(Reply& reply) {
    const auto found = reply.entry();
    if (found) return fail(changed_since_scan());
    // RENAME works by a hard link, which some file systems refuse in ways that it does not expect.
    if (found.is(ErrorKind::not_found) && pipeline_.extensions().posix_rename) return replace();
    fail(failure_);
  }

  void on_old_file(Reply& reply) {
    const auto found = reply.entry();
    if (found.is(ErrorKind::not_found)) return add();
    if (!found) return fail(found.error());
    if (found->stamp != job_.replaces || found->kind == Kind::folder) {
      return fail(changed_since_scan());
    }
    if (pipeline_.extensions().posix_rename) return replace();
    // The two renames are sent in one write, so that a kill cannot come between them.
    pipeline_.flush(job_.lane);
    send(Type::rename, &Publisher::on_moved_aside, job_.path, aside());
    send(Type::rename, &Publisher::on_swapped, job_.temporary, job_.path);
  }

  void replace() {
    send(Type::extended, &Publisher::on_replaced, kPosixRename, job_.temporary, job_.path);
  }

  void on_replaced(Reply& reply) { reply.status() ? job_.done({}) : fail(reply.storage_error()); }

  void on_moved_aside(Reply& reply) { moved_aside_ = static_cast<bool>(reply.status()); }

  void on_swapped(Reply& reply) {
    if (reply.status()) {
      pipeline_.send_and_forget(job_.lane, Type::remove, aside());
      return job_.done({});
    }
    if (moved_aside_) pipeline_.send_and_forget(job_.lane, Type::rename, aside(), job_.path);
    fail(reply.status().error());
  }

  /// Still one of our temporary names, so that the next run would clear it away.
  [[nodiscard]] std::string aside() const { return job_.temporary + ".tmp"; }

  void fail(const Error& error) {
    pipeline_.send_and_forget(job_.lane, Type::remove, job_.temporary);
    job_.done(error);
  }

  Pipeline& pipeline_;
  Publication job_;
  Error failure_;
  bool moved_aside_ = true;
};

}  // namespace

void publish(Pipeline& pipeline, Publication publication) {
  std::make_shared<Publisher>(pipeline, std::move(publication))->start();
}

}  // namespace stage::sftp
