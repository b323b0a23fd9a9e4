#include "transports/drive/trial.hpp"

#include "base/random.hpp"
#include "base/text.hpp"
#include "transports/drive/chunks.hpp"

namespace stage::drive {
namespace {

constexpr std::string_view kContent = "what stage doctor wrote\n";
constexpr std::string_view kAwkwardName = "it's a \"name\" \\ \xc3\xa9.txt";
constexpr Time kLongAgo{1'000'000'000};

Status expect(bool holds, const char* otherwise, const char* hint = "") {
  return holds ? Status{} : Error{ErrorKind::failed, otherwise, hint};
}

class Trial {
public:
  Trial(Items& items, const Node& place, const std::function<void(const Assumption&)>& report,
        const Cancel& cancel)
      : items_(items), place_(place), report_(report), cancel_(cancel) {}

  Status run() {
    STAGE_TRY(attempt("folder", "one can be made there, and removed", &Trial::make_folder));
    if (folder_.id.empty()) return {};
    Status tried = try_all();
    const Cancel unstoppable;
    const Status removed = items_.erase(folder_.id, unstoppable);
    report_({"clearing up", printable(folder_.entry.name) + " is removed",
             removed ? removed : removed.error().with_hint("remove it in the browser")});
    return tried;
  }

private:
  Status attempt(const char* name, const char* claim, Status (Trial::*check)(),
                 bool is_needed = true) {
    Status outcome = (this->*check)();
    if (ends_the_run(outcome)) return outcome;
    report_({name, claim, outcome, is_needed});
    return {};
  }

  Status try_all() {
    STAGE_TRY(attempt("upload", "a file keeps its name, time, mode and MD5", &Trial::upload));
    if (file_.id.empty()) return {};
    STAGE_TRY(attempt("listing", "it shows a new file at once", &Trial::list, false));
    STAGE_TRY(attempt("sha-256", "a new file has one at once", &Trial::hash, false));
    STAGE_TRY(attempt("same id", "a repeated request makes no second item", &Trial::repeat));
    STAGE_TRY(attempt("download", "a range of a file can be read", &Trial::read));
    STAGE_TRY(attempt("chunks", "an unfinished upload can be continued", &Trial::resume));
    STAGE_TRY(attempt("replacing", "a file keeps its id", &Trial::replace));
    STAGE_TRY(attempt("copy", "a copy has the same MD5", &Trial::copy, false));
    STAGE_TRY(attempt("move", "a moved file keeps its time", &Trial::move));
    STAGE_TRY(attempt("trash", "you may put files there", &Trial::trash));
    return attempt("deleting", "you may delete for good", &Trial::erase, false);
  }

  Status make_folder() {
    if (place_.id != "root") STAGE_TRY(items_.check_right_to_remove_in(place_.id, cancel_));
    const std::string name = "stage-doctor-" + random_hex(8);
    STAGE_ASSIGN(folder_,
                 items_.create(Metadata::of_new(place_.id, name).folder(), std::nullopt, cancel_));
    return {};
  }

  Status upload() {
    STAGE_ASSIGN(
        file_, items_.create(Metadata::of_new(folder_.id, kAwkwardName).mode(0640).mtime(kLongAgo),
                             kContent, cancel_));
    file_.parent = folder_.id;
    return expect(file_.entry.name == kAwkwardName && file_.entry.stamp.mtime == kLongAgo &&
                      file_.entry.mode == 0640 && file_.md5 == Md5::of(kContent),
                  "one of them came back changed");
  }

  Status list() {
    STAGE_ASSIGN(const auto listed, items_.search({in_folder(folder_.id)}, cancel_));
    return expect(!listed.empty(), "it lags",
                  "stage allows for that on one machine; let a minute pass before another one "
                  "writes to the same folder");
  }

  Status hash() {
    return expect(file_.sha256 == Sha256::of(kContent), "it has none",
                  "verify will download such files");
  }

  Status repeat() {
    const std::string body = Metadata::of_new(folder_.id, "twin").folder().id(folder_.id).dump();
    const auto made = items_.api().call(
        {"POST", api_url("drive/v3/files", {kAllDrives}), {"Content-Type: application/json"}, body},
        cancel_);
    if (made.is(ErrorKind::changed)) return {};
    return made ? expect(false, "an id that is in use was taken again") : made.error();
  }

  Status read() {
    STAGE_ASSIGN(const std::string part, items_.read(file_.id, 5, 5, cancel_));
    return expect(part == kContent.substr(5, 5), "other bytes came");
  }

  Status resume() {
    const std::string content = random_hex(2 * kChunkUnit + 100);
    STAGE_ASSIGN(const std::string id, items_.new_id(cancel_));
    STAGE_ASSIGN(const std::string url,
                 items_.start_upload("", Metadata::of_new(folder_.id, "in chunks").id(id),
                                     content.size(), cancel_));
    const auto ignore = [](std::uint64_t) {};
    STAGE_TRY(Chunks(items_, url, id).send(0, content, /*last=*/false, ignore, cancel_));
    Chunks later(items_, url, id);
    STAGE_TRY(later.probe(cancel_));
    STAGE_TRY(expect(later.stored() == 2 * kChunkUnit, "Drive did not keep what was sent"));
    STAGE_TRY(later.send(0, content, /*last=*/true, ignore, cancel_));
    return expect(later.file()->md5 == Md5::of(content), "its MD5 is wrong");
  }

  Status replace() {
    STAGE_ASSIGN(const Node now,
                 items_.update(file_.id, Metadata().mtime(kLongAgo), "new", cancel_));
    return expect(now.id == file_.id && now.md5 == Md5::of("new"), "it is another file");
  }

  Status copy() {
    const auto twin = items_.copy(file_.id, Metadata::of_new(folder_.id, "copy"), cancel_);
    if (twin.is(ErrorKind::rate_limited))
      return expect(false, "Drive takes no more copies today", "stage uploads such files instead");
    STAGE_TRY(twin);
    return expect(twin->md5 == Md5::of("new"), "it has another");
  }

  Status move() {
    STAGE_ASSIGN(const Node inner, items_.create(Metadata::of_new(folder_.id, "inner").folder(),
                                                 std::nullopt, cancel_));
    STAGE_TRY(items_.move(file_, inner.id, Metadata().name("moved").mtime(kLongAgo), cancel_));
    STAGE_ASSIGN(const Node now, items_.get(file_.id, cancel_));
    return expect(now.parent == inner.id && now.entry.stamp.mtime == kLongAgo, "it did not");
  }

  Status trash() {
    const Status trashed = items_.trash(file_.id, cancel_);
    return trashed.is(ErrorKind::denied) ? may_not_remove() : trashed;
  }

  Status erase() {
    STAGE_TRY(items_.erase(file_.id, cancel_));
    const auto now = items_.get(file_.id, cancel_);
    if (!now) return now.is(ErrorKind::not_found) ? Status{} : now.error();
    return expect(false, "it went only to the trash",
                  "that takes a Manager; what prune --permanent removes stays there for 30 days");
  }

  Items& items_;
  const Node& place_;
  const std::function<void(const Assumption&)>& report_;
  const Cancel& cancel_;
  Node folder_;
  Node file_;
};

}  // namespace

Status try_assumptions(Items& items, const Node& place,
                       const std::function<void(const Assumption&)>& report, const Cancel& cancel) {
  return Trial(items, place, report, cancel).run();
}

}  // namespace stage::drive
