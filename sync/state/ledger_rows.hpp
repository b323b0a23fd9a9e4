#pragma once

#include "sync/state/record.hpp"
#include "sync/state/table.hpp"

// A ledger's records as rows of text. `flipped` swaps the sides, since a stored pair has a fixed
// order that push and pull share.
namespace stage {

/// Kind, path, digest, stamp and mode of each side, and block digests.
std::string format_record(std::string_view path, const Record& record, bool flipped);
std::optional<std::pair<std::string, Record>> parse_record(const Row& row, bool flipped);

std::string format_partial(std::string_view path, const Partial& partial);
std::optional<std::pair<std::string, Partial>> parse_partial(const Row& row);

}  // namespace stage
