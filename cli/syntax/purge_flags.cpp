#include "cli/syntax/purge_flags.hpp"

namespace stage::cli {

std::vector<Flag> purge_flags(cluster::GivenRule& given) {
  return {{"--after", "PERIOD", "files expire at this age, as 60d, whatever the site's rule",
           &given.after},
          {"--by",
           "TIMES",
           "the times that must all be that old, as atime,ctime (the site's, or atime)",
           &given.by,
           {"atime", "mtime", "ctime", "atime,ctime"}}};
}

}  // namespace stage::cli
