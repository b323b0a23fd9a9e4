#pragma once

#include "sync/backup/survey.hpp"

namespace stage::backup {

/// Marks as hidden the new paths that the backup's disk cannot hold, or would take for another.
/// The disk is only tried if a path might be one.
Status hide_unfit_names(Survey& survey, const Tree& plain, const Store& store,
                        std::string_view writer, const Cancel& cancel);

}  // namespace stage::backup
