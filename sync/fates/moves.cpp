#include "sync/fates/moves.hpp"

#include "base/paths.hpp"

namespace stage::backup {
namespace {

/// Empty files are all alike, so nothing shows that one has moved. A cut one has left the whole
/// version before it behind.
bool can_be_traced(const Version& version) {
  return version.kind == Kind::link ||
         (version.stamp.size > 0 && version.digest != Digest() && !version.is_cut());
}

std::string trace_of(const Version& version, bool with_its_name) {
  return number_key(version.digest.high, version.digest.low, version.stamp.mtime.seconds) +
         version.target + '\0' + std::string(with_its_name ? name_of(version.path) : "");
}

struct Unpaired {
  Sorter<Version> gone;
  Sorter<Version> arrived;
};

/// Those that find no partner are left in the order of trace_of() without their names.
Unpaired pair_up(Unpaired sides, bool by_name, Sorter<Departure>& moved) {
  Unpaired left;
  Cursor<Version> arrivals = sides.arrived.finish().read();
  for (Version& gone : sides.gone.finish().read()) {
    const std::string trace = trace_of(gone, by_name);
    for (; arrivals.front() != nullptr && trace_of(*arrivals.front(), by_name) < trace;
         arrivals.pop())
      left.arrived.add(trace_of(*arrivals.front(), false), *arrivals.front());
    const Version* arrival = arrivals.front();
    if (arrival == nullptr || trace_of(*arrival, by_name) != trace) {
      left.gone.add(trace_of(gone, false), gone);
      continue;
    }
    gone.fate = Fate::moved;
    moved.add(gone.key(), {gone, arrival->path});
    arrivals.pop();
  }
  for (const Version& arrival : arrivals) left.arrived.add(trace_of(arrival, false), arrival);
  return left;
}

}  // namespace

Spool<Departure> find_moves(Cursor<Shift> shifts) {
  Sorter<Departure> departures;
  Unpaired sides;
  for (const Shift& shift : shifts) {
    if (shift.is_new() && can_be_traced(*shift.now))
      sides.arrived.add(trace_of(*shift.now, true), *shift.now);
    if (!shift.went()) continue;
    if (can_be_traced(*shift.before)) {
      sides.gone.add(trace_of(*shift.before, true), *shift.before);
    } else {
      departures.add(shift.before->key(), {*shift.before});
    }
  }
  // Of equal files, the one that kept its name is the one that moved.
  for (const bool by_name : {true, false}) {
    if (!sides.gone.empty()) sides = pair_up(std::move(sides), by_name, departures);
  }
  for (const Version& gone : sides.gone.finish().read()) departures.add(gone.key(), {gone});
  return departures.finish();
}

Digest looks_of(const Stamp& stamp) {
  return Digest::of(number_key(stamp.size, stamp.mtime.seconds));
}

}  // namespace stage::backup
