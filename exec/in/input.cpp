#include "exec/in/input.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "exec/findings.hpp"
#include "exec/in/extract.hpp"
#include "exec/in/fetch.hpp"
#include "exec/node_disk.hpp"
#include "sync/inside/contents.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::exec {
namespace {

using backup::ArchivedItem;
using backup::Item;

/// Most tars hold one folder of their own name, which is not to come twice.
Status lift_namesake(const std::string& folder) {
  std::error_code failure;
  const std::string inner = join_path(folder, name_of(folder));
  if (!std::filesystem::is_directory(std::filesystem::symlink_status(inner, failure)) ||
      std::distance(std::filesystem::directory_iterator(folder, failure), {}) != 1)
    return {};
  const std::string between = std::string(parent_of(folder)) + ".lifted";
  remove_tree(between);
  STAGE_TRY(checked(::rename(inner.c_str(), between.c_str())));
  return checked(::rename(between.c_str(), folder.c_str()));
}

class DeliveryPlanner {
public:
  DeliveryPlanner(const Input& input, const Log& log, Observer& progress, const Cancel& cancel)
      : input_(input), log_(log), progress_(progress), cancel_(cancel), findings_(log) {}

  Result<Delivery> plan() {
    if (input_.is_a(Kind::special)) return usage_error("it is neither a file nor a folder");
    if (input_.name() != input_.typed_name) return plan_extraction();
    STAGE_TRY(findings_.verdict(list()));
    for (const std::string& note : findings_.notes) log_.note(note);
    if (const auto link =
            std::ranges::find(findings_.problems, Problem::What::outside, &Problem::what);
        link != findings_.problems.end())
      return Error{ErrorKind::not_found, "the link " + printable(link->path) + " leads nowhere"};
    input_.place.expect_work(demand_.files, demand_.bytes);
    return Delivery{
        demand_,
        [&input = input_, &progress = progress_, &cancel = cancel_,
         items = items_](const std::string& folder) -> Result<InputSum> {
          TreeWriter writer(join_path(folder, input.name()));
          for (auto next = items.read(); next.front() != nullptr;)
            STAGE_TRY(fetch_items(
                input.container ? input.container->reader(input.place) : input.place,
                input.root.path, next.take(backup::kPathsAtOnce), writer, progress, cancel));
          return writer.finish();
        }};
  }

private:
  void add(const ArchivedItem& next) {
    ++demand_.files;
    demand_.bytes += next.item.is_file() ? next.item.stamp.size : 0;
    items_.add(next);
  }

  Status list() {
    if (input_.is_a(Kind::file)) {
      add({Item::from("", *input_.root.entry)});
      return {};
    }
    if (!input_.container) return list_plain_folder();
    STAGE_ASSIGN(const auto items,
                 list_contents(input_.place, *input_.container, {}, findings_, cancel_));
    STAGE_TRY(input_.container->require_content("bringing it in", cancel_));
    for (const ArchivedItem& next : items.read()) add(next);
    return {};
  }

  Status list_plain_folder() {
    const Filter all{.outside_links = OutsideLinks::follow, .read_ignore_files = false};
    STAGE_ASSIGN(const Tree tree, scan_tree(input_.place, input_.root, all, findings_, cancel_));
    for (const auto& [path, entry, examined] : tree.found.read()) add({Item::from(path, entry)});
    return {};
  }

  /// One that lies elsewhere is fetched first, as a zip cannot be read in order.
  Result<Delivery> plan_extraction() {
    const bool is_here = input_.place.capabilities().local;
    Demand demand{.bytes = 2 * input_.root.entry->stamp.size};
    if (is_here) {
      STAGE_ASSIGN(demand, measure_archive({input_.root.path, input_.typed_name}, cancel_));
    }
    return Delivery{demand,
                    [&input = input_, &progress = progress_, &cancel = cancel_,
                     is_here](const std::string& folder) -> Result<InputSum> {
                      TreeWriter fetched(folder + ".fetched");
                      if (!is_here)
                        STAGE_TRY(fetch_items(input.place, input.root.path,
                                              {{Item::from("", *input.root.entry)}}, fetched,
                                              progress, cancel));
                      TreeWriter writer(join_path(folder, input.name()));
                      const Status extracted = extract_archive(
                          {is_here ? input.root.path : fetched.at(""), input.typed_name}, writer,
                          progress, cancel);
                      ::unlink(fetched.at("").c_str());
                      STAGE_TRY(extracted);
                      STAGE_ASSIGN(InputSum sum, writer.finish());
                      STAGE_TRY(lift_namesake(writer.at("")));
                      return sum;
                    }};
  }

  const Input& input_;
  const Log& log_;
  Observer& progress_;
  const Cancel& cancel_;
  Findings findings_;
  Spool<ArchivedItem> items_;
  Demand demand_;
};

}  // namespace

std::string Input::name() const {
  return is_a(Kind::file) ? name_once_extracted(typed_name).value_or(typed_name) : typed_name;
}

Result<Delivery> plan_delivery(const Input& input, const Log& log, Observer& progress,
                               const Cancel& cancel) {
  return DeliveryPlanner(input, log, progress, cancel).plan();
}

}  // namespace stage::exec
