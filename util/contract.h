/* What the plugin and the program agree on. */
#pragma once

#define STATE_DIRECTORY "/run/fabric-check"

/*
 * While it exists, the prolog only hands on the policy's `env`, and the other hooks do nothing. It is not beside
 * the policy, whose folder may be a mount that hangs. The plugin waits only so long to learn whether it is there.
 */
#define OFF_SWITCH "/etc/fabric-check.off"
#define OFF_SWITCH_MS 4000

/* These take the node's name and the job's id. */
#define RESULT_PATH_FORMAT STATE_DIRECTORY "/%s.%u.result"
#define BASELINE_PATH_FORMAT STATE_DIRECTORY "/%s.%u.baseline"
#define TRAFFIC_PATH_FORMAT STATE_DIRECTORY "/%s.%u.traffic"

/* Takes the job's id. Holds files that differ from node to node under a path that is the same on all. */
#define JOB_FOLDER_FORMAT JOB_FOLDER_PREFIX "%u"
#define JOB_FOLDER_PREFIX STATE_DIRECTORY "/job."

/*
 * Only root may list the state folder, as its names hold jobs' ids. Here users can count the jobs and find their
 * own: each job's settings have a hard link, named NODE.RANDOM.
 */
#define RUNNING_FOLDER STATE_DIRECTORY "/running"

/*
 * The result file: this header, then one instruction a line. A reader skips instructions it doesn't know.
 * A launcher is a batch script or an interactive shell: mpirun may copy its environment to other nodes.
 */
#define RESULT_HEADER "fabric-check result 1\n"
#define RESULT_MOST_BYTES (1024 * 1024)
#define RESULT_OWN "own "	     /* NAME=VALUE, whatever the user set */
#define RESULT_NO_SETTINGS "env off" /* unless the step itself asks for them */
#define RESULT_SET "set "	     /* NAME=VALUE */
#define RESULT_TASK "task "	     /* NAME=VALUE, but not for a launcher */
#define RESULT_LAUNCHER "launcher "  /* NAME=VALUE, only for a launcher */
#define RESULT_UNLESS "unless "	     /* conditions of util/clash.h: skip the next line if one holds for the user */
#define RESULT_IN_FILES "@"	     /* before a name there: only if the user's files set it, not a variable */
#define RESULT_FIRST_OF_GROUP "speaks" /* so it warns of the user's values, as a step's first node does */

/* These go on with RESULT_UNPRINTED, which the step that prints the warning turns into RESULT_PRINTED. */
#define RESULT_WARN "warn "	  /* a line for the job's standard error */
#define RESULT_EXPECT "expect "	  /* NAME RULE: warn of a user's value that breaks the rule */
#define RESULT_MEMLOCK "memlock " /* BYTES: warn of a lower limit */
#define RESULT_UNPRINTED "- "
#define RESULT_PRINTED "+ "

#define VERDICT_VARIABLE "FABRIC_CHECK_VERDICT"
#define LEVEL_VARIABLE "FABRIC_CHECK_LEVEL"

/* The job's options reach the program as job-control variables, to which Slurm adds the prefix. */
#define CONTROL_PREFIX "SPANK_"
#define CONTROL_LEVEL "FABRIC_CHECK_LEVEL"
#define CONTROL_ENV "FABRIC_CHECK_ENV"

/* The level that a sweep's job asks for. It means `off`, which root's sweep gets whatever the policy allows. */
#define LEVEL_OF_SWEEP "sweep"

/* All of the prolog's and the epilog's environment that the plugin passes on. */
#define PROGRAM_VARIABLES                                                                                          \
	"SLURM_CONF SLURMD_NODENAME SLURM_JOB_ID SLURM_JOB_UID SLURM_HET_JOB_ID SLURM_JOB_RESTART_COUNT "          \
	"SLURM_JOB_PARTITION "                                                                                     \
	"SLURM_JOB_NODELIST SLURM_NODELIST SLURM_JOB_NUM_NODES SLURM_JOB_CPUS_PER_NODE " CONTROL_PREFIX            \
		CONTROL_LEVEL " " CONTROL_PREFIX CONTROL_ENV

/* Those that a shortcut does not rest on, but for being set. The count of CPUs matters only to a job that is
 * stopped. */
#define OWN_TO_EACH_JOB "SLURM_JOB_ID SLURM_JOB_UID SLURM_JOB_PARTITION SLURM_JOB_CPUS_PER_NODE"

/* The plugin's own. With the first it asks for a shortcut; see util/shortcut/file.h. */
#define SHORTCUT_VARIABLE "FABRIC_CHECK_SHORTCUT"
#define NO_EPILOG_VARIABLE "FABRIC_CHECK_NO_EPILOG"

/* Starts the program's lines in a log. A line stays below the size at which a pipe or Slurm would write it in
 * parts. */
#define LOG_PREFIX "fabric-check: "
#define LOG_LINE_BYTES 3072

/* The program must load and read its policy within this time; an alarm ends it otherwise. */
#define PROGRAM_START_SECONDS 10

/* The one status of `epilog` that is passed on to Slurm; see controller/expedited.h. etc/hook.in knows it too. */
#define EXIT_FAIL_EPILOG 75
