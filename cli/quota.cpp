#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/drives.hpp"
#include "cli/json.hpp"
#include "transports/drive/drive_transport.hpp"

namespace stage::cli {
namespace {

class Quota final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "quota",
        .operands = {"DRIVE...", 1, Operands::kAny},
        .summary = "show the space used and allowed",
        .description = "Shows how much of a Google account's storage is used, the trash included.",
        .examples = {{"stage quota drive:", "before a large backup"}}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    rows_.array("rows");
    for (const std::string& operand : operands) {
      const std::string name(split(operand, ':')[0]);
      if (find_drive(context.config, name) == nullptr)
        return usage_error(printable(operand) + " is not a drive", "write drive:");
      if (!find_drive(context.config, name)->shared_drive.empty())
        context.console.note(name +
                             ": is a shared drive, whose use Drive does not report; these are its "
                             "account's figures");
      STAGE_ASSIGN(Transport* const place, context.open({name}));
      STAGE_ASSIGN(const drive::Usage usage,
                   static_cast<drive::DriveTransport*>(place)->usage(context.interrupted));
      const auto shown = [](std::optional<std::int64_t> bytes) {
        return bytes ? format_bytes(*bytes) : "-";
      };
      context.console.result(fmt::format("{}: {} used of {}, with {} in the trash ({})",
                                         printable(name), shown(usage.used),
                                         usage.limit ? shown(usage.limit) : "no limit",
                                         shown(usage.in_trash), printable(usage.email)));
      rows_.append("rows", Json()
                               .text("filesystem", name + ':')
                               .text("scope", "user")
                               .text("name", usage.email)
                               .integer("bytes_used", usage.used)
                               .integer("bytes_limit", usage.limit)
                               .null("files_used")
                               .null("files_limit")
                               .integer("bytes_in_trash", usage.in_trash));
    }
    return ExitCode::done;
  }

  void describe(Json& /*document*/) const override {}
  [[nodiscard]] std::optional<std::string> own_document() const override {
    return rows_.dump("rows");
  }

private:
  Json rows_;
};

}  // namespace

std::unique_ptr<Command> make_quota() { return std::make_unique<Quota>(); }

}  // namespace stage::cli
