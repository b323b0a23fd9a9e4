#include "cli/commands/install.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "exec/in/extract.hpp"
#include "places/kinds/ssh_kind.hpp"
#include "serve/installation.hpp"
#include "transports/sftp/helper/messages.hpp"

namespace stage::cli {
namespace {

/// A release's tarball, unpacked for as long as this lives.
class UnpackedRelease {
public:
  UnpackedRelease() = default;
  UnpackedRelease(const UnpackedRelease&) = delete;
  ~UnpackedRelease() {
    std::error_code ignored;
    if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
  }

  /// Gives the path of its program.
  Result<std::string> unpack(const std::string& tarball, const Cancel& cancel) {
    const std::string hint = "give --from a release's tarball, stage-VERSION-linux-MACHINE.tar.gz";
    std::error_code failure;
    if (!std::filesystem::exists(tarball, failure))
      return usage_error(printable(tarball) + " does not exist", hint);
    if (!exec::name_once_extracted(name_of(tarball)))
      return usage_error(printable(tarball) + " is not a tarball", hint);
    std::string folder = std::filesystem::temp_directory_path(failure) / "stage-XXXXXX";
    if (::mkdtemp(folder.data()) == nullptr)
      return error_from_errno(errno).within("cannot make a temporary folder");
    folder_ = folder;
    exec::TreeWriter writer(folder);
    Observer silent;
    const Status unpacked =
        exec::extract_archive({tarball, std::string(name_of(tarball))}, writer, silent, cancel);
    if (!unpacked) return unpacked.error().within(printable(tarball));
    const std::string program = join_path(folder, sftp::helper::kProgram);
    if (!std::filesystem::is_regular_file(program, failure))
      return usage_error(printable(tarball) + " holds no bin/stage", hint);
    return program;
  }

private:
  std::string folder_;
};

class Install final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "install",
        .operands = {"HOST", 1, 1},
        .summary = "put stage on a host, to make transfers faster",
        .description =
            "Copies this program into ~/.local/libexec/stage-helper there, and checks that it "
            "runs. From then on every command uses it, and falls back on SFTP if it cannot. "
            "It is optional: stage needs only SFTP.",
        .flags = {{"--from", "FILE", "a release's tarball, if this build cannot run there", &from_},
                  {"--remove", "", "take it off the host again", &remove_}},
        .examples = {{"stage install narval", "once, and again after you upgrade stage"},
                     {"stage install --remove narval", "back to SFTP alone"}},
        .as_job = {.allowed = false, .takes_hosts = true}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    if (from_ && remove_) return usage_error("--from and --remove cannot go together");
    const auto typed = parse_place(operands[0]);
    const std::string host = typed && !typed->host.empty() ? typed->host : operands[0];
    if (!context.places.kind_of(host).is_over_ssh() || contains(host, "/"))
      return usage_error(printable(operands[0]) + " is not a host that is reached by SSH");
    if (host != operands[0] && host + ':' != operands[0])
      return usage_error("stage is always installed in the same folder",
                         "name only the host, as in stage install " + printable(host));
    UnpackedRelease release;
    STAGE_ASSIGN(const std::string program,
                 from_ ? release.unpack(*from_, context.interrupted) : context.own_path());

    SshKind hosts(context.places.access);
    STAGE_ASSIGN(sftp::SftpTransport* const transport, hosts.transport_for(host));
    transport->go_without_helper();
    if (const Status connected = transport->connect(context.interrupted); !connected)
      return context.places.with_spelling_hint(connected.error(), host);
    const Millis patience = 2 * context.places.access.timeout_or_usual();
    STAGE_ASSIGN(auto installation,
                 serve::Installation::on(*transport, patience, context.interrupted));
    folder_ = installation.folder();
    const std::string shown = printable(host + ':' + folder_);
    if (remove_) {
      STAGE_ASSIGN(removed_, installation.remove());
      context.console.say(removed_ ? "Removed " + shown + "."
                                   : "There is no " + shown + " to remove.");
    } else {
      STAGE_ASSIGN(files_, installation.install(program, !from_));
      report_files(shown, context.console);
    }
    transport->note_helper(!remove_);
    return ExitCode::done;
  }

  void describe(Json& document) const override {
    document.name("folder", folder_).flag("removed", removed_).array("written");
    for (const auto& [path, size] : files_)
      document.append("written", Json().name("path", path).count("bytes", size));
  }

private:
  void report_files(const std::string& folder, Console& console) const {
    std::uint64_t bytes = 0;
    for (const auto& [path, size] : files_) {
      console.detail("wrote " + printable(path));
      bytes += size;
    }
    console.say(
        fmt::format("Wrote {}{}, {}, in {}", sftp::helper::kProgram,
                    files_.size() > 1 ? " and " + counted(files_.size() - 1, "other file") : "",
                    format_bytes(bytes), folder));
    console.say("It runs there, and every command now uses it.");
  }

  std::optional<std::string> from_;
  bool remove_ = false;
  bool removed_ = false;
  std::string folder_;
  std::vector<serve::InstalledFile> files_;
};

}  // namespace

std::unique_ptr<Command> make_install() { return std::make_unique<Install>(); }

}  // namespace stage::cli
