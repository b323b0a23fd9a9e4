#pragma once

#include "cli/context.hpp"
#include "transports/drive/credentials.hpp"

// Where a first login gets its OAuth client from.
namespace stage::cli {

/// The one that this stage was built with, if any.
std::optional<drive::Client> built_in_client();

/// Lists the steps to make one, and takes its pasted id and secret, or its file.
Result<drive::Client> ask_for_client(bool for_a_device, Context& context);

}  // namespace stage::cli
