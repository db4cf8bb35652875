#pragma once

#include "command.hpp"

namespace git_sandbox {

inline const Option hooks_option{"--hooks", "WHERE", "run commit hooks in a sandbox, on your machine, or none",
                                 "commit.hooks"};
inline const Option jobs_option{"--jobs", "N",
                                "how many attempts run at a time, in place of what the engine has room for"};
inline const Option containers_option{
    "--containers", "", "run a container engine inside, for Testcontainers, Compose and builds", "run.containers"};

CommandSpec allow_command();
CommandSpec apply_command();
CommandSpec attach_command();
CommandSpec audit_command();
CommandSpec batch_command();
CommandSpec bisect_command();
CommandSpec commit_command();
CommandSpec compare_command();
CommandSpec completion_command();
CommandSpec config_command();
CommandSpec diff_command();
CommandSpec doctor_command();
CommandSpec gc_command();
CommandSpec hooks_command();
CommandSpec image_command();
CommandSpec keep_command();
CommandSpec list_command();
CommandSpec log_command();
CommandSpec login_command();
CommandSpec logs_command();
CommandSpec restore_command();
CommandSpec revert_command();
CommandSpec review_command();
CommandSpec run_command();
CommandSpec scan_command();
CommandSpec shell_command();
CommandSpec show_command();
CommandSpec snapshot_command();
CommandSpec status_command();
CommandSpec stop_command();
CommandSpec wait_command();
CommandSpec publish_command();
CommandSpec disk_command();
CommandSpec trust_command();
CommandSpec undo_command();
CommandSpec volumes_command();

} // namespace git_sandbox
