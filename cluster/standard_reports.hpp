#pragma once

#include "cluster/report_reader.hpp"

namespace stage::cluster {

RowReader read_limits_table(const std::string& heading);
RowReader read_colon_table(const std::string& heading);
RowReader read_beegfs(const std::string& heading);

}  // namespace stage::cluster
