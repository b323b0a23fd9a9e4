#include "sync/events.hpp"

namespace stage {

Problem unreadable_source(std::string path, const Error& cause) {
  if (cause.kind == ErrorKind::not_found) {
    return {Problem::What::vanished,
            std::move(path),
            {cause.kind, "it vanished from the source during this run"}};
  }
  const bool explains_itself = cause.kind == ErrorKind::damaged || cause.kind == ErrorKind::changed;
  return {Problem::What::failed, std::move(path),
          explains_itself ? cause : cause.within("cannot read the source")};
}

Problem skipped_special(std::string path, const std::string& what_it_is) {
  return {Problem::What::skipped,
          std::move(path),
          {ErrorKind::failed,
           "it is " + (what_it_is.empty() ? "a FIFO, socket or device" : what_it_is)}};
}

}  // namespace stage
