#include "cli/commands/table.hpp"

#include "cli/commands/backup.hpp"
#include "cli/commands/cat.hpp"
#include "cli/commands/check.hpp"
#include "cli/commands/diff.hpp"
#include "cli/commands/doctor.hpp"
#include "cli/commands/du.hpp"
#include "cli/commands/exec.hpp"
#include "cli/commands/expiring.hpp"
#include "cli/commands/find.hpp"
#include "cli/commands/install.hpp"
#include "cli/commands/key.hpp"
#include "cli/commands/login.hpp"
#include "cli/commands/logout.hpp"
#include "cli/commands/ls.hpp"
#include "cli/commands/prune.hpp"
#include "cli/commands/push.hpp"
#include "cli/commands/quota.hpp"
#include "cli/commands/restore.hpp"
#include "cli/commands/rm.hpp"
#include "cli/commands/run.hpp"
#include "cli/commands/schedule.hpp"
#include "cli/commands/serve.hpp"
#include "cli/commands/snapshots.hpp"
#include "cli/commands/status.hpp"
#include "cli/commands/sums.hpp"
#include "cli/commands/verify.hpp"
#include "cli/gdrive/entry.hpp"

namespace stage::cli {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make :
       {make_push,      make_pull,   make_diff,    make_verify, make_sums,     make_ls,
        make_cat,       make_find,   make_du,      make_rm,     make_backup,   make_restore,
        make_snapshots, make_check,  make_prune,   make_key,    make_exec,     make_quota,
        make_expiring,  make_doctor, make_install, make_serve,  make_schedule, make_run,
        make_status,    make_login,  make_logout})
    commands.push_back(make());
  return commands;
}

std::vector<Syntax> all_syntaxes() {
  std::vector<Syntax> syntaxes;
  for (const auto& command : all_commands()) {
    syntaxes.push_back(command->syntax());
    for (Flag& flag : syntaxes.back().flags) flag.target = {};
  }
  syntaxes.push_back(gdrive::drive_syntax());
  return syntaxes;
}

}  // namespace stage::cli
