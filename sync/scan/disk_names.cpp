#include "sync/scan/disk_names.hpp"

#include <algorithm>
#include <future>

#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage {

Result<DiskNames> DiskNames::of(Transport& place, const std::string& folder,
                                std::string_view writer, const Cancel& cancel) {
  constexpr DiskNames kAny{false, false, false, false, false};
  if (!place.capabilities().is_a_disk) return kAny;
  const std::string stem = temporary_beside(folder + "/probe", writer);
  // Each is still one of our temporary names, so that the next run would clear it away.
  const auto named = [&stem](const char* middle) { return stem + '.' + middle + ".tmp"; };
  const std::vector<std::string> made{named("a"), named("\xc3\xa9"), named(":"), named("\xff")};
  std::vector<std::future<Result<Outcome>>> writings;
  writings.reserve(made.size());
  for (const std::string& path : made) {
    writings.push_back(std::async(std::launch::async, [&] {
      return write_whole(place, {path, temporary_beside(path, writer)}, "", cancel);
    }));
  }
  for (const auto& writing : writings) writing.wait();

  enum Glance { plain, colon, not_utf8, upper_case, other_form, with_a_dot, count };
  std::array<bool, count> is_there{};
  const std::vector<Change> looks{Change::inspect(made[0]),
                                  Change::inspect(made[2]),
                                  Change::inspect(made[3]),
                                  Change::inspect(named("A")),
                                  Change::inspect(named("e\xcc\x81")),
                                  Change::inspect(made[0] + '.')};
  const auto seen = [&](std::size_t look, const Result<Outcome>& outcome) {
    is_there.at(look) = static_cast<bool>(outcome);
  };
  STAGE_TRY(place.apply(looks, seen, cancel));
  STAGE_TRY(remove_own_files(place, made, cancel));
  if (!is_there[plain]) return kAny;
  return DiskNames{is_there[upper_case], is_there[other_form], is_there[with_a_dot],
                   !is_there[colon], !is_there[not_utf8]};
}

bool DiskNames::can_hold(std::string_view name) const {
  const auto is_refused = [](char c) {
    return static_cast<unsigned char>(c) < 0x20 ||
           std::string_view(R"("*:<>?\|)").find(c) != std::string_view::npos;
  };
  return !(refuses_punctuation && std::ranges::any_of(name, is_refused)) &&
         !(drops_final_dots && name.ends_with('.')) && !(needs_utf8 && !is_utf8(name));
}

std::string DiskNames::key_of(std::string_view name) const {
  std::string formed = ignores_unicode_form ? decomposed(name) : std::string(name);
  return ignores_case ? case_folded(formed) : formed;
}

}  // namespace stage
