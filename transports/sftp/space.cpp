#include "transports/sftp/space.hpp"

#include <array>

#include "transports/sftp/pipeline.hpp"

namespace stage::sftp {

Result<Space> space_at(const std::shared_ptr<Session>& session, const std::string& path,
                       const Cancel& cancel) {
  Pipeline pipeline(session);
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

}  // namespace stage::sftp
