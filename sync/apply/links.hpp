#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// After the files, so that nothing is ever written through a link that came from the source.
Status make_links(Run& run);

/// A name that cannot be linked is sent as a file of its own.
Status make_hard_links(Run& run);

}  // namespace stage
