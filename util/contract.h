/* What the plugin and the program agree on. The plugin links none of the program's code. */
#pragma once

#define STATE_DIRECTORY "/run/fabric-check"

/* Takes the node's name and the job's id. */
#define RESULT_PATH_FORMAT STATE_DIRECTORY "/%s.%u.result"

/* The result file: this header, then one instruction a line. A reader skips instructions it doesn't know. */
#define RESULT_HEADER "fabric-check result 1\n"
#define RESULT_SET "set "   /* NAME=VALUE */
#define RESULT_WARN "warn " /* a line for the job's standard error */
#define RESULT_SAID "said " /* written over RESULT_WARN by the step that printed it */
#define RESULT_MOST_BYTES (1024 * 1024)

#define VERDICT_VARIABLE "FABRIC_CHECK_VERDICT"
#define LEVEL_VARIABLE "FABRIC_CHECK_LEVEL"

/* The job's option reaches the program as a job-control variable, to which Slurm adds the prefix. */
#define CONTROL_PREFIX "SPANK_"
#define CONTROL_LEVEL "FABRIC_CHECK_LEVEL"

/* The program must load and read its policy within this time; an alarm ends it otherwise. */
#define PROGRAM_START_SECONDS 10
