// What a host can say of the account, beyond its files.
#include "base/text.hpp"
#include "transports/sftp/pipeline.hpp"

namespace stage::sftp {
namespace {

class Output final : public ChannelListener {
public:
  void on_output(std::string_view bytes) override {
    if ((size_ += bytes.size()) <= Shell::kMostOutput) pieces.push(std::string(bytes));
  }
  void on_end(ChannelEnd /*end*/) override { pieces.close(); }

  Queue<std::string> pieces;

private:
  std::size_t size_ = 0;
};

}  // namespace

// The script travels on stdin, so the account's own shell, which may be csh, reads only this line.
Result<std::string> SftpTransport::run(const std::string& script, bool as_login, Millis patience,
                                       const Cancel& cancel) {
  const auto current = session();
  const auto output = std::make_shared<Output>();
  const auto channel = current->run_command("sh -c " + shell_quoted(launcher(as_login)), output);
  channel->send(script);
  channel->end_input();
  std::string text;
  for (const auto deadline = Steady::now() + patience;
       const auto piece = output->pieces.pop(cancel, deadline);)
    text += *piece;
  if (cancel.requested()) return cancelled_error();
  if (!output->pieces.drained()) return too_slow(patience);
  return text;
}

Result<Space> SftpTransport::space(const std::string& path, const Cancel& cancel) {
  Pipeline pipeline(session());
  Result<Space> space = Error{ErrorKind::failed, "the server does not tell its free space"};
  if (!pipeline.extensions().statvfs) return space;
  const auto take = [&space](Reply& reply) {
    Fields fields = reply.fields();
    std::array<std::uint64_t, 9> values{};
    for (std::uint64_t& value : values) value = fields.u64();
    const auto [block, unit, blocks, free, available, files, files_free, files_available, id] =
        values;
    if (reply.type() == Type::extended_reply && fields.ok())
      space =
          Space{(blocks - free) * unit, available * unit, files - files_free, files_available, id};
  };
  pipeline.send(0, Type::extended, take, kStatvfs, path);
  STAGE_TRY(pipeline.finish(cancel));
  return space;
}

SftpTransport::Findings SftpTransport::findings() const {
  const auto current = session();
  const Extensions& offered = current->extensions();
  Findings found{.noise = current->noise(),
                 .round_trip = current->round_trip(),
                 .needs_a_person = host_->needs_a_person()};
  for (const auto& [name, is_there] : {std::pair{kPosixRename, offered.posix_rename},
                                       {kHardlink, offered.hardlink},
                                       {kFsync, offered.fsync},
                                       {kStatvfs, offered.statvfs},
                                       {kLsetstat, offered.lsetstat},
                                       {kCopyData, offered.copy_data},
                                       {kLimits, offered.limits}})
    (is_there ? found.extensions : found.missing_extensions).emplace_back(split(name, '@')[0]);
  return found;
}

}  // namespace stage::sftp
