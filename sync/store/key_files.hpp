#pragma once

#include "sync/keys/ways_in.hpp"
#include "sync/store/store.hpp"

// Keeping an encrypted backup's label and ways in, each of which has two files.
namespace stage::backup {

Status write_label(const Store& store, const Cancel& cancel);
/// Over any of that name. `bytes` are from wrapped_for().
Status write_way_in(const Store& store, std::string_view name, const std::string& bytes,
                    const Cancel& cancel);

/// Writes again each file that is lost, going by the inventory. It is a problem if nobody could get
/// in any more.
Status mend_key_files(const Store& store, Observer& observer, const Cancel& cancel);
bool has_all_key_files(const Store& store);

/// Reads them, and reports those that are lost or were changed. The label is written again.
Status check_key_files(const Store& store, Observer& observer, const Cancel& cancel);

}  // namespace stage::backup
