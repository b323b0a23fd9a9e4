#include "transports/change.hpp"

namespace stage {

Change::Change(Op its_op, std::string its_path, std::optional<Entry> seen, std::string its_target)
    : op(its_op),
      path(std::move(its_path)),
      expected(std::move(seen)),
      target(std::move(its_target)) {}

Change Change::inspect(std::string path) { return {Op::inspect, std::move(path)}; }

Change Change::make_folder(std::string path) { return {Op::make_folder, std::move(path)}; }

Change Change::link(Op op, std::string path, std::string target, std::string temporary,
                    std::optional<Evidence> replaces) {
  if (replaces && replaces->path() != path) replaces.reset();
  Change change(op, std::move(path), replaces ? replaces->seen() : std::nullopt, std::move(target));
  change.temporary = std::move(temporary);
  change.replaces = std::move(replaces);
  return change;
}

Change Change::make_link(std::string path, std::string target, std::string temporary,
                         std::optional<Evidence> replaces) {
  return link(Op::make_link, std::move(path), std::move(target), std::move(temporary),
              std::move(replaces));
}

Change Change::link_in_place(std::string path, std::string target, std::string temporary,
                             std::optional<Evidence> replaces) {
  return link(Op::link_in_place, std::move(path), std::move(target), std::move(temporary),
              std::move(replaces));
}

Change Change::set_metadata(std::string path, Entry seen, std::optional<std::uint16_t> mode,
                            std::optional<Time> mtime) {
  Change change(Op::set_metadata, std::move(path), std::move(seen));
  change.mode = mode;
  change.mtime = mtime;
  return change;
}

Change Change::remove(const Evidence& file) { return {Op::remove, file.path(), file.seen()}; }

Change Change::hard_link(std::string path, std::string new_name, std::optional<Entry> seen) {
  return {Op::hard_link, std::move(path), std::move(seen), std::move(new_name)};
}

Change Change::rename(std::string path, std::string new_name, std::optional<Entry> seen) {
  return {Op::rename, std::move(path), std::move(seen), std::move(new_name)};
}

Change Change::rename_over(std::string temporary, const Evidence& file) {
  return link(Op::rename_over, file.path(), "", std::move(temporary), file);
}

Change Change::remove_folder(std::string path) { return {Op::remove_folder, std::move(path)}; }

std::optional<Stamp> Change::expected_stamp() const {
  return expected ? std::optional(expected->stamp) : std::nullopt;
}

bool Change::finds_as_expected(const Entry& now) const {
  if (!expected) return true;
  // A folder's stamp moves whenever we write into it.
  return now.kind == expected->kind && (now.kind == Kind::folder || now.stamp == expected->stamp);
}

}  // namespace stage
