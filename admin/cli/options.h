/* The command line. An option is spelt alike in every command, and each command says what it means there. */
#pragma once

#include "check/quick.h"

/* A usage error is `unknown` to a monitoring system, never a fault of the node. */
#define EXIT_USAGE ((int)VERDICT_UNKNOWN)

enum option_name {
	OPTION_POLICY,
	OPTION_SYSROOT,
	OPTION_NODE,
	OPTION_JOB_NODES,
	OPTION_JOB,
	OPTION_NODES,
	OPTION_ALL,
	OPTION_MUNGE_SOCKET,
	OPTION_FRESH,
	OPTION_JSON,
	OPTION_PLAIN,
	OPTION_OUTPUT,
	OPTION_ANONYMIZE,
	OPTION_DEADLINE,
	OPTION_CAPTURES,
	OPTION_FROM_NHC,
	OPTION_LOG,
	OPTION_RECORDS,
	OPTION_NO_SLURM,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_PARTITION,
	OPTION_CODE,
	OPTION_HTML,
	OPTION_METRICS,
	OPTION_RAW,
	OPTION_REPAIRED,
	OPTION_VERBOSE,
	OPTION_SLURM_CONF,
	OPTION_ONCE,
	OPTION_INTERVAL,
	OPTION_DRY_RUN,
	OPTION_PREPARE,
	OPTION_DRAIN,
	OPTION_WAIT,
	OPTION_COUNT
};

enum { MOST_LOGS = 16384 };

struct options {
	const char *operand;		 /* NULL if not given */
	const char *value[OPTION_COUNT]; /* NULL if not given; empty for a flag that was */
	const char **logs;		 /* every --log */
	size_t log_count;
};

struct command {
	const char *name;
	int (*run)(const struct options *options);
	const char *summary;
	struct {
		const char *name, *meaning;
	} operand;			   /* the one argument that is no option, if it takes one */
	const char *options[OPTION_COUNT]; /* what each means; NULL for those that it does not take */
	struct {
		int status;
		const char *meaning;
	} statuses[4];
};

/* argv[0] is the command's name. Returns -1 to go on, or the status to exit with. */
int options_parse(const struct command *command, int argc, char **argv, struct options *options);

const char *options_policy(const struct options *options);

/* --node, else Slurm's name for this host, else the short host name. */
const char *options_node(const struct options *options);

/* The same. False if it is only the host name. */
bool options_find_node(const struct options *options, const char **node);

/* A check that changes nothing. */
struct quick_request options_quick_request(const struct options *options);
