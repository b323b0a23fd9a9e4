#include "sync/packs/stored_tables.hpp"

namespace stage {
namespace {

class TableSink final : public ReadSink {
public:
  TableSink(TableFormat format, std::vector<TableFile>& tables)
      : format_(format), tables_(tables), readers_(tables.size()) {}

  void on_open(JobId job, const Entry& /*opened*/, std::uint64_t /*offset*/) override {
    readers_[job] = std::make_unique<TableReader>(std::string(format_.kind), format_.version,
                                                  tables_[job].take_row);
    tables_[job].outcome = {};
  }
  bool on_data(JobId job, std::string data) override {
    tables_[job].outcome = readers_[job]->add(data);
    return static_cast<bool>(tables_[job].outcome);
  }
  void on_end(JobId job, Status outcome) override {
    Status& result = tables_[job].outcome;
    if (!readers_[job] || result) result = outcome ? readers_[job]->finish() : outcome;
    if (readers_[job]) tables_[job].version = readers_[job]->version_found();
    readers_[job].reset();
  }

private:
  TableFormat format_;
  std::vector<TableFile>& tables_;
  std::vector<std::unique_ptr<TableReader>> readers_;
};

}  // namespace

Status read_tables(Transport& place, TableFormat format, std::vector<TableFile>& tables,
                   const Cancel& cancel) {
  if (tables.empty()) return {};
  std::vector<ReadRequest> requests;
  requests.reserve(tables.size());
  for (const TableFile& table : tables)
    requests.push_back({requests.size(), table.path, table.entry});
  Queue<ReadRequest> queue(std::move(requests));
  TableSink sink(format, tables);
  return place.get(queue, sink, cancel);
}

Result<std::string> table_bytes(TableFormat format, const std::function<void(TableWriter&)>& fill) {
  std::string bytes;
  TableWriter table(format.kind, format.version, [&bytes](std::string_view more) {
    bytes += more;
    return Status{};
  });
  fill(table);
  STAGE_TRY(table.finish());
  return bytes;
}

}  // namespace stage
