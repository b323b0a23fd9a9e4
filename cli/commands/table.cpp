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
namespace {

struct Group {
  std::string_view title;
  std::vector<std::unique_ptr<Command> (*)()> makers;
  std::string_view example;
};

std::vector<Group> groups() {
  return {{"Copy",
           {make_push, make_pull, make_diff, make_verify, make_sums},
           "stage push dataset narval:projects/def-philg/"},
          {"Back up",
           {make_backup, make_restore, make_snapshots, make_check, make_prune, make_key},
           "stage backup narval:scratch/run42 drive:Backups/run42"},
          {"Look inside", {make_ls, make_cat, make_find}, "stage ls -l narval:scratch/run42"},
          {"Make room", {make_quota, make_expiring, make_du, make_rm}, "stage quota narval"},
          {"Run unattended",
           {make_schedule, make_run, make_status, make_exec},
           "stage schedule add nightly --at 02:00 -- backup work saved"},
          {"Set up",
           {make_doctor, make_login, make_logout, make_install, make_serve},
           "stage doctor narval"}};
}

}  // namespace

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const Group& group : groups()) {
    for (const auto make : group.makers) commands.push_back(make());
  }
  return commands;
}

std::vector<Task> all_tasks() {
  std::vector<Task> tasks;
  for (const Group& group : groups()) {
    tasks.push_back({std::string(group.title), {}, std::string(group.example)});
    for (const auto make : group.makers) tasks.back().commands.push_back(make()->syntax().name);
  }
  tasks.push_back({"As gdrive did", {gdrive::drive_syntax().name}, "stage drive help"});
  return tasks;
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
