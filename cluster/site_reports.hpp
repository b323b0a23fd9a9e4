#pragma once

#include "cluster/report_reader.hpp"

namespace stage::cluster {

RowReader read_named_columns(const std::string& heading);
RowReader read_diskusage_report(const std::string& heading);
RowReader read_checkquota(const std::string& heading);
RowReader read_paired_columns(const std::string& heading);

/// For the kinds that have no heading.
bool read_sentence(const std::string& line, Reading& reading);

}  // namespace stage::cluster
