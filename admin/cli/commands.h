/* Each returns the exit status. */
#pragma once

#include "admin/cli/options.h"

#define SWEEP_TASK_COMMAND "sweep-task"

int command_check(const struct options *options);
int command_env(const struct options *options);
int command_pairs(const struct options *options);
int command_sweep(const struct options *options);
int command_sweep_task(const struct options *options);
int command_capture(const struct options *options);
int command_policy_init(const struct options *options);
int command_policy_lint(const struct options *options);
int command_health(const struct options *options);
int command_resume(const struct options *options);
int command_status(const struct options *options);
int command_watch(const struct options *options);
int command_undo(const struct options *options);
int command_explain(const struct options *options);
int command_why(const struct options *options);
int command_report(const struct options *options);
int command_history(const struct options *options);
int command_metrics(const struct options *options);
int command_doctor(const struct options *options);
int command_prolog(const struct options *options);
int command_epilog(const struct options *options);
