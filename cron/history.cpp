#include "cron/history.hpp"

#include "base/machine.hpp"
#include "base/text.hpp"
#include "cron/stored.hpp"

namespace stage::cron {
namespace {

constexpr std::size_t kRunsKept = 20;

template <class ARun, class Visit>
void run_fields(ARun& run, Visit& field) {
  field("started", run.started);
  field("ended", run.ended);
  field("exit_code", run.exit_code);
  field("stopped", run.stopped);
  field("message", run.message);
  field("warnings", run.warnings);
  field("host", run.host);
}

Result<History> read_history(const std::string& path) {
  STAGE_ASSIGN(const toml::table table, read_stored(path));
  History history;
  FieldReader reader(table);
  reader("last_success", history.last_success);
  if (const toml::node* runs = reader.find("runs"); runs != nullptr && runs->is_array_of_tables()) {
    for (const toml::node& run : *runs->as_array()) {
      FieldReader run_reader(*run.as_table());
      run_fields(history.runs.emplace_back(), run_reader);
      STAGE_TRY(run_reader.finish());
    }
  }
  STAGE_TRY(reader.finish());
  return history;
}

}  // namespace

Result<History> History::load(const std::string& path) {
  auto history = read_history(path);
  if (history.is(ErrorKind::not_found)) return History();
  return history ? std::move(history) : history.error().within(printable(path));
}

Status History::save(const std::string& path) const {
  toml::array stored_runs;
  for (const PastRun& run : runs) {
    FieldWriter writer;
    run_fields(run, writer);
    stored_runs.push_back(std::move(writer.table));
  }
  return write_stored(
      path, toml::table{{"last_success", last_success}, {"runs", std::move(stored_runs)}});
}

PastRun& History::begin_run(std::int64_t now) {
  if (runs.size() >= kRunsKept) runs.erase(runs.begin(), runs.end() - kRunsKept + 1);
  return runs.emplace_back(PastRun{.started = now, .host = host_name()});
}

}  // namespace stage::cron
