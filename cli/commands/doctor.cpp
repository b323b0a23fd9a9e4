#include "cli/commands/doctor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/json.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/commands/drive_doctor.hpp"
#include "cli/commands/s3_doctor.hpp"
#include "cluster/quotas.hpp"
#include "places/kinds/s3_kind.hpp"
#include "places/kinds/ssh_kind.hpp"
#include "sync/plan/modes.hpp"
#include "sync/scan/walk.hpp"
#include "transports/ssh/settings.hpp"

namespace stage::cli {
namespace {

enum LoginStep : std::size_t { kName, kRoute, kHostKey, kLogin, kSftp };
constexpr std::array kLoginSteps{"name", "route", "host key", "login", "sftp"};

/// Sites ban after a few failed logins, so one is made, and its failure tells how far it got.
LoginStep step_of(const Error& failure) {
  switch (failure.reason) {
    case Reason::unknown_host: return kName;
    case Reason::jump_host: return kRoute;
    case Reason::host_key: return kHostKey;
    case Reason::sftp_server: return kSftp;
    default: return failure.kind == ErrorKind::unreachable ? kRoute : kLogin;
  }
}

class Doctor final : public Command {
public:
  Syntax syntax() override {
    return {.name = "doctor",
            .operands = {"HOST", 1, 1},
            .summary = "find out what is wrong with a host, a bucket or Drive",
            .description =
                "Logs in once, tries all that stage needs there, and gives the fix for each "
                "failure. On a host it changes nothing. Elsewhere it works in a folder of its own, "
                "which it then removes.",
            .examples = {{"stage doctor narval", "before the first transfer, or when one fails"},
                         {"stage doctor s3://lab-backups", "before you trust it with a backup"},
                         {"stage doctor drive:", "the same for Google Drive"}},
            .as_job = {.takes_hosts = true}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    console_ = &context.console;
    findings_.emplace(context.console);
    const auto typed = parse_place(operands[0]);
    const Place place =
        typed && !typed->host.empty() ? *typed : Place{operands[0], operands[0] + ':'};
    const std::string& host = place.host;
    if (S3Kind(context.places.access).claims(host))
      return examine_store(place, *findings_, context);
    if (!context.places.kind_of(host).is_over_ssh())
      return examine_drive(place, *findings_, context);
    STAGE_ASSIGN(
        const auto settings,
        ssh::Settings::resolve(host, context.flags.ssh_config.value_or(""), context.flags.ssh));
    SshKind hosts(context.places.access);
    STAGE_ASSIGN(sftp::SftpTransport* const transport, hosts.transport_for(host));
    Status connected = transport->connect(context.interrupted);
    if (!connected) connected = context.places.with_spelling_hint(connected.error(), host);
    if (connected.is(ErrorKind::cancelled)) return connected.error();
    report_login(settings, connected);
    if (!connected) return ExitCode::no_link;

    STAGE_ASSIGN(const auto homes, transport->resolve({"."}, context.interrupted));
    const sftp::SftpTransport::Findings found = transport->findings();
    report_link(found);
    report_helper(found.helper, host);
    const cluster::Site* site = hosts.site(host);
    STAGE_ASSIGN(
        const cluster::Inquiry inquiry,
        cluster::inquire(transport->shell(), site, "", /*as_login=*/true,
                         2 * context.places.access.timeout_or_usual(), context.interrupted));
    report_quota(inquiry);
    STAGE_TRY(report_projects(*transport, inquiry, context.interrupted));
    found.needs_a_person.empty()
        ? findings_->add("unattended", Health::ok, "a login needs nobody")
        : findings_->add("unattended", Health::warning, found.needs_a_person,
                         "if a new login asks you for anything, schedule jobs with "
                         "--when-connected, or ask the site for an automation key or node");
    report_site(site);
    return findings_->has_failure() ? ExitCode::incomplete : ExitCode::done;
  }

  void describe(Json& document) const override {
    if (findings_) findings_->describe(document);
  }

private:
  void report_login(const ssh::Settings& settings, const Status& connected) {
    const std::string proxy = settings.get("proxyjump") + settings.proxy_command();
    const std::array<std::string, 4> details{
        printable(settings.get("hostname")),
        fmt::format("port {}, {}", printable(settings.get("port")),
                    proxy.empty() ? "directly" : "by way of " + printable(proxy)),
        "accepted", "as " + printable(settings.get("user"))};
    const std::size_t reached = connected ? kSftp : step_of(connected.error());
    for (std::size_t step = 0; step < reached; ++step)
      findings_->add(kLoginSteps[step], Health::ok, details[step]);
    if (connected) return;
    const Error& failure = connected.error();
    findings_->add(kLoginSteps[reached], Health::failed, failure.message,
                   failure.hint.empty() ? "see what ssh -v says" : failure.hint);
  }

  void report_link(const sftp::SftpTransport::Findings& found) {
    const std::string offered = found.extensions.empty()
                                    ? "no extensions"
                                    : fmt::format("{}", fmt::join(found.extensions, ", "));
    const bool replaces_in_one_step = contains(offered, "posix-rename");
    findings_->add(
        "sftp", replaces_in_one_step ? Health::ok : Health::warning,
        found.missing_extensions.empty() ? "with " + offered
                                         : fmt::format("with {}; without {}", offered,
                                                       fmt::join(found.missing_extensions, ", ")),
        replaces_in_one_step
            ? ""
            : "stage works without them; a node with OpenSSH would replace files in one step");
    found.noise.empty()
        ? findings_->add("shell noise", Health::ok, "none")
        : findings_->add(
              "shell noise", Health::warning, "a start-up file prints " + found.noise,
              "stage skips it, but scp and rsync fail; start ~/.bashrc with [[ $- == *i* ]] || "
              "return");
    findings_->add("round trip", Health::ok, fmt::format("{} ms", found.round_trip.count()));
  }

  void report_helper(const Status& serves, const std::string& host) {
    if (serves) return findings_->add("server", Health::ok, "the stage that is installed there");
    const std::string detail = "SFTP alone; " + serves.error().message;
    if (serves.is(ErrorKind::not_found)) return findings_->add("server", Health::ok, detail);
    findings_->add("server", Health::warning, detail,
                   "run stage install " + printable(shell_quoted(host)) +
                       " again, or with --remove; everything works without it");
  }

  void report_quota(const cluster::Inquiry& inquiry) {
    if (!inquiry.report.rows.empty() && inquiry.report.unread.empty())
      return findings_->add(
          "quota tool", Health::ok,
          printable(inquiry.tools[0]) + ", with " + counted(inquiry.report.rows.size(), "row"));
    findings_->add(
        "quota tool", Health::warning,
        inquiry.report.rows.empty() ? why_no_quota(inquiry) : "part of its report cannot be read",
        inquiry.shell_allowed ? "see what stage quota prints; a site profile can name the command "
                                "to use, and transfers work without one"
                              : "run stage quota on a login node; transfers work without it");
  }

  Status report_projects(Transport& place, const cluster::Inquiry& inquiry, const Cancel& cancel) {
    std::vector<std::string> sound;
    std::vector<std::string> broken;
    Observer silent;
    Walk walk(place, nullptr, /*follow_links=*/true, silent);
    const auto judge = [&](const std::string& path, const Entry& entry) {
      if (entry.kind == Kind::folder)
        ((entry.mode & kSetgid) != 0 ? sound : broken).push_back(printable(shell_quoted(path)));
    };
    const auto look_for_own_folder = [&](const std::string& project) {
      walk.add(
          project, std::nullopt,
          [&, project](const Result<Listing>& listing, const Result<Listing>&) {
            if (const Entry* own = listing ? find_entry(*listing, place.address().user) : nullptr)
              judge(join_path(project, own->name), *own);
            return Status{};
          });
    };
    for (const std::string top : {"projects", "links/projects"}) {
      walk.add(top, std::nullopt, [&, top](const Result<Listing>& listing, const Result<Listing>&) {
        for (const Entry& entry : listing ? *listing : Listing()) {
          // A project is reached by a link; a plain folder there is the user's own.
          if (entry.kind != Kind::folder || (entry.target.empty() && (entry.mode & kSetgid) == 0))
            continue;
          judge(join_path(top, entry.name), entry);
          look_for_own_folder(join_path(top, entry.name));
        }
        return Status{};
      });
    }
    STAGE_TRY(walk.run(cancel));
    const std::string groups =
        inquiry.groups.empty()
            ? ""
            : "; your groups are " + printable(fmt::format("{}", fmt::join(inquiry.groups, ", ")));
    if (broken.empty()) {
      findings_->add("projects", Health::ok,
                     (sound.empty() ? "~/projects has no link to a shared one"
                                    : counted(sound.size(), "folder") + " with the setgid bit") +
                         groups);
    } else {
      findings_->add(
          "projects", Health::failed,
          fmt::format(
              "without the setgid bit, so new files count against your personal group: {}{}",
              fmt::join(broken, ", "), groups),
          fmt::format("chmod g+s {}, and chgrp to the project's group", fmt::join(broken, " ")));
    }
    return {};
  }

  void report_site(const cluster::Site* site) {
    if (site == nullptr)
      return findings_->add("site", Health::ok, "no profile matches, so no purge rule is known");
    std::string detail = printable(site->title);
    for (const auto& [name, area] : site->areas) {
      if (area.purge)
        detail += fmt::format("; in {}, {}{}", printable(name), area.purge->described(),
                              area.confirmed ? "" : " (unconfirmed)");
      if (!area.limits.empty())
        console_->detail(
            fmt::format("{} allows {} by default", printable(name), printable(area.limits)));
    }
    if (!site->scheduler.empty()) detail += "; runs " + printable(site->scheduler);
    findings_->add("site", Health::ok,
                   detail + (site->policy.empty() ? "" : "; see " + printable(site->policy)));
  }

  Console* console_ = nullptr;
  std::optional<Findings> findings_;
};

}  // namespace

std::unique_ptr<Command> make_doctor() { return std::make_unique<Doctor>(); }

}  // namespace stage::cli
