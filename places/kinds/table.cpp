#include "places/kinds/table.hpp"

#include "places/kinds/drive_kind.hpp"
#include "places/kinds/local_kind.hpp"
#include "places/kinds/s3_kind.hpp"
#include "places/kinds/ssh_kind.hpp"

namespace stage {

std::vector<std::unique_ptr<PlaceKind>> all_place_kinds(const Access& access) {
  std::vector<std::unique_ptr<PlaceKind>> kinds;
  kinds.push_back(std::make_unique<LocalKind>(access));
  kinds.push_back(std::make_unique<SshKind>(access));
  kinds.push_back(std::make_unique<DriveKind>(access));
  kinds.push_back(std::make_unique<S3Kind>(access));
  return kinds;
}

}  // namespace stage
