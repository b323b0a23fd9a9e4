#include "cli/commands/quota.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/output/columns.hpp"
#include "places/quotas.hpp"

namespace stage::cli {
namespace {

using cluster::QuotaAnswer;
using cluster::QuotaRow;
using cluster::Use;

constexpr std::size_t kBarWidth = 10;
constexpr double kNearTheLimit = 0.8;
constexpr double kAtTheLimit = 0.95;

double fullness(const QuotaRow& row) {
  return std::max(row.bytes.share().value_or(0), row.files.share().value_or(0));
}

std::string figures(const Use& use, std::string (*format)(std::uint64_t)) {
  return use.used ? format(*use.used) + " / " + (use.limit ? format(*use.limit) : "no limit") : "-";
}

std::string bar(const Use& use) {
  const auto share = use.share();
  if (!share) return "";
  const auto filled = static_cast<std::size_t>(std::lround(std::min(*share, 1.0) * kBarWidth));
  return fmt::format("[{:.<{}}] {:3.0f}%", std::string(filled, '#'), kBarWidth,
                     std::floor(*share * 100));
}

Colour colour_of(const QuotaRow& row) {
  if (fullness(row) >= kAtTheLimit) return Colour::red;
  return fullness(row) >= kNearTheLimit ? Colour::yellow : Colour::none;
}

void print_table(const std::vector<QuotaAnswer>& answers, Console& console) {
  // A saved report names no host, so its first column is blank and is cut off.
  Rows rows{{answers[0].where.empty() ? "" : "Where", "File system", "Space", "", "Files", ""}};
  std::vector<Colour> colours{Colour::none};
  for (const QuotaAnswer& answer : answers) {
    for (const QuotaRow& row : answer.rows) {
      rows.push_back({printable(answer.where), label_of(row), figures(row.bytes, format_bytes),
                      bar(row.bytes), figures(row.files, format_count), bar(row.files)});
      colours.push_back(colour_of(row));
    }
  }
  if (rows.size() == 1) return;
  const std::vector<std::string> lines = in_columns(rows, 2, {2, 4});
  const std::size_t start = answers[0].where.empty() ? 2 : 0;
  for (std::size_t i = 0; i < lines.size(); ++i)
    console.say(std::string(without_trailing_blanks(lines[i].substr(start))), colours[i]);
}

class Quota final : public Command {
public:
  Syntax syntax() override {
    return {.name = "quota",
            .operands = {"[HOST...]", 0, Operands::kAny},
            .summary = "show space and files, used and allowed",
            .description =
                "Asks each host's own quota tool, or Google Drive. With no HOST it asks this "
                "machine and every host and drive in the configuration; write . for this machine "
                "alone.",
            .flags = {{"--warn", "PERCENT", "exit 1 if anything is fuller than this", &warn_},
                      {"--from", "FILE", "read a saved report instead (- for stdin)", &from_}},
            .examples = {{"stage quota narval drive:", "one cluster, and Drive"},
                         {"stage quota -q --warn 90%", "silent until something is nearly full"}},
            .as_job = {.takes_hosts = true}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_ASSIGN(const std::optional<double> threshold, read_threshold());
    if (from_ && !operands.empty()) return usage_error("--from takes the place of a host");
    answers_ = from_ ? std::vector{cluster::quota_in_file(*from_)}
                     : ask_for_quotas(names_for(operands, context.places), context.places);
    if (context.interrupted.requested()) return cancelled_error();
    if (answers_.size() == 1 && answers_[0].failure) return *answers_[0].failure;
    print_table(answers_, context.console);
    ExitCode code = ExitCode::done;
    for (const QuotaAnswer& answer : answers_)
      code = std::max(code, comment_on(answer, threshold, context.console));
    return code;
  }

  void describe(Json& /*document*/) const override {}

  [[nodiscard]] std::optional<std::string> own_document() const override {
    Json all;
    all.array("rows");
    for (const QuotaAnswer& answer : answers_) {
      for (const QuotaRow& row : answer.rows) {
        Json item = as_json(row);
        if (answer.bytes_in_trash) item.integer("bytes_in_trash", answer.bytes_in_trash);
        if (answers_.size() > 1) item.text("host", answer.where);
        all.append("rows", item);
      }
    }
    return all.pretty("rows");
  }

private:
  [[nodiscard]] Result<std::optional<double>> read_threshold() const {
    if (!warn_) return {std::nullopt};
    const auto share = parse_percentage(*warn_);
    if (!share) return share.error().within("--warn");
    return {*share};
  }

  static std::vector<std::string> names_for(const std::vector<std::string>& operands,
                                            const Places& places) {
    std::vector<std::string> names;
    for (const std::string& operand : operands) {
      const auto place = parse_place(operand);
      const bool has_colon = place && !place->host.empty();
      const std::string name = has_colon ? place->host : operand;
      names.push_back(operand == "." ? "" : name);
    }
    if (!names.empty()) return names;
    for (const auto& kind : places.kinds()) {
      for (std::string& name : kind->configured_names()) names.push_back(std::move(name));
    }
    return names;
  }

  static ExitCode comment_on(const QuotaAnswer& answer, std::optional<double> threshold,
                             Console& console) {
    const std::string lead = answer.where.empty() ? "" : printable(answer.where) + ": ";
    if (answer.failure) {
      console.error(lead + answer.failure->sentence());
      return exit_code_for(answer.failure->kind);
    }
    for (const std::string& note : answer.notes) console.note(lead + note);
    bool alarming = !answer.unread.empty();
    if (alarming) {
      std::string text = lead + "this cannot be read as a quota report, so here it is as it came:";
      for (const std::string& line : answer.unread) text += '\n' + printable(line);
      console.error(text);
    }
    for (const QuotaRow& row : answer.rows) {
      if (!row.bytes.used && !row.files.used)
        console.note(lead + "the report has no figures for " + label_of(row));
      if (!threshold || fullness(row) <= *threshold) continue;
      alarming = true;
      console.warning(fmt::format("{}{} is at {:.0f}% of its limit on {}", lead, label_of(row),
                                  std::floor(fullness(row) * 100),
                                  row.files.share() > row.bytes.share() ? "files" : "space"));
    }
    return alarming ? ExitCode::incomplete : ExitCode::done;
  }

  std::optional<std::string> warn_;
  std::optional<std::string> from_;
  std::vector<QuotaAnswer> answers_;
};

}  // namespace

std::unique_ptr<Command> make_quota() { return std::make_unique<Quota>(); }

}  // namespace stage::cli
