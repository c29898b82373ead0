#include "admin/cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "admin/cli/complain.h"
#include "controller/own_node.h"
#include "util/array.h"

static const struct {
	const char *name, *argument;
} option_table[OPTION_COUNT] = {
	[OPTION_POLICY] = {"policy", "FILE"},
	[OPTION_SYSROOT] = {"sysroot", "PATH"},
	[OPTION_NODE] = {"node", "NAME"},
	[OPTION_JOB_NODES] = {"job-nodes", "HOSTLIST"},
	[OPTION_JOB] = {"job", "ID"},
	[OPTION_NODES] = {"nodes", "HOSTLIST"},
	[OPTION_ALL] = {"all", NULL},
	[OPTION_MUNGE_SOCKET] = {"munge-socket", "PATH"},
	[OPTION_FRESH] = {"fresh", NULL},
	[OPTION_PLAIN] = {"plain", NULL},
	[OPTION_JSON] = {"json", NULL},
	[OPTION_OUTPUT] = {"output", "FILE"},
	[OPTION_ANONYMIZE] = {"anonymize", NULL},
	[OPTION_DEADLINE] = {"deadline", "SECONDS"},
	[OPTION_CAPTURES] = {"captures", "DIR"},
	[OPTION_FROM_NHC] = {"from-nhc", "FILE"},
	[OPTION_LOG] = {"log", "FILE"},
	[OPTION_RECORDS] = {"records", "PATH"},
	[OPTION_NO_SLURM] = {"no-slurm", NULL},
	[OPTION_SINCE] = {"since", "TIME"},
	[OPTION_UNTIL] = {"until", "TIME"},
	[OPTION_PARTITION] = {"partition", "NAME"},
	[OPTION_CODE] = {"code", "CODE,..."},
	[OPTION_HTML] = {"html", NULL},
	[OPTION_METRICS] = {"metrics", NULL},
	[OPTION_REPAIRED] = {"repaired", NULL},
	[OPTION_RAW] = {"raw", NULL},
	[OPTION_SLURM_CONF] = {"slurm-conf", NULL},
	[OPTION_ONCE] = {"once", NULL},
	[OPTION_INTERVAL] = {"interval", "SECONDS"},
	[OPTION_DRY_RUN] = {"dry-run", NULL},
	[OPTION_PREPARE] = {"prepare", NULL},
	[OPTION_DRAIN] = {"drain", NULL},
	[OPTION_WAIT] = {"wait", "SECONDS"},
	[OPTION_VERBOSE] = {"verbose", NULL},
};

static void print_help(const struct command *command)
{
	printf("Usage: fabric-check %s ", command->name);
	if (command->operand.name)
		printf("[%s] ", command->operand.name);
	printf("[OPTION]...\n%s\n\n", command->summary);
	if (command->operand.name)
		printf("  %-22s %s\n", command->operand.name, command->operand.meaning);
	for (size_t i = 0; i < OPTION_COUNT; i++) {
		char usage[48];

		TEXT_FORMAT(usage, "--%s %s", option_table[i].name,
			    option_table[i].argument ? option_table[i].argument : "");
		if (command->options[i])
			printf("  %-22s %s\n", usage, command->options[i]);
	}
	puts("\nExit status:");
	for (size_t i = 0; i < COUNT_OF(command->statuses) && command->statuses[i].meaning; i++)
		printf("  %-3d %s\n", command->statuses[i].status, command->statuses[i].meaning);
	printf("A usage error also exits with %d.\n", EXIT_USAGE);
}

static int refuse(const struct command *command, const char *problem, const char *word)
{
	return complain("%s '%s'; see fabric-check %s --help", problem, word, command->name);
}

int options_parse(const struct command *command, int argc, char **argv, struct options *options)
{
	struct option accepted[OPTION_COUNT + 2] = {{"help", no_argument, NULL, 'h'}};
	static const char *logs[MOST_LOGS];
	size_t count = 1;

	*options = (struct options){.logs = logs};
	for (int i = 0; i < OPTION_COUNT; i++)
		if (command->options[i])
			accepted[count++] = (struct option){
				option_table[i].name, option_table[i].argument ? required_argument : no_argument,
				NULL, i};
	for (int found; (found = getopt_long(argc, argv, ":h", accepted, NULL)) != -1;) {
		if (found == 'h') {
			print_help(command);
			return 0;
		}
		if (found == '?' && optopt > ' ')
			return refuse(command, "unknown option", (char[]){'-', (char)optopt, '\0'});
		if (found == '?')
			return refuse(command, "unknown option", argv[optind - 1]);
		if (found == ':')
			return refuse(command, "no value for the option", argv[optind - 1]);
		if (optarg && !optarg[0])
			return refuse(command, "an empty value for the option", option_table[found].name);
		options->value[found] = optarg ? optarg : "";
		if (found == OPTION_LOG && options->log_count == MOST_LOGS)
			return complain("more than %d logs; join them with cat", MOST_LOGS);
		if (found == OPTION_LOG)
			logs[options->log_count++] = optarg;
	}
	if (optind < argc && command->operand.name)
		options->operand = argv[optind++];
	if (optind < argc)
		return refuse(command, "unexpected argument", argv[optind]);

	const char *job_nodes = options->value[OPTION_JOB_NODES];
	struct error error;
	struct hosts *hosts = job_nodes ? hosts_parse(job_nodes, &error) : NULL;

	if (job_nodes && !hosts)
		return complain("--job-nodes: %s", error.text);
	hosts_free(hosts);
	return -1;
}

const char *options_policy(const struct options *options)
{
	return options->value[OPTION_POLICY] ? options->value[OPTION_POLICY] : DEFAULT_POLICY_PATH;
}

bool options_find_node(const struct options *options, const char **node)
{
	static char name[LONGEST_NODE_NAME], own[LONGEST_NODE_NAME];
	static bool is_own_known;
	const char *given = options->value[OPTION_NODE] ? options->value[OPTION_NODE] : getenv("SLURMD_NODENAME");
	bool is_given = given && given[0];

	if (!is_given && !own[0])
		is_own_known = own_node_name(own, sizeof(own));
	TEXT_COPY(name, is_given ? given : own);
	*node = text_clean(name);
	return is_given || is_own_known;
}

const char *options_node(const struct options *options)
{
	const char *node;

	options_find_node(options, &node);
	return node;
}

struct quick_request options_quick_request(const struct options *options)
{
	const char *node = options_node(options), *sysroot = options->value[OPTION_SYSROOT];
	struct error ignored;

	return (struct quick_request){
		.node = node,
		.sysroot = sysroot,
		.job_nodes = options->value[OPTION_JOB_NODES],
		.state = {sysroot || !state_may_read(STATE_DIRECTORY, &ignored) ? STATE_NONE : STATE_READ,
			  STATE_DIRECTORY, node},
		.retries_middleware = options->value[OPTION_FRESH] != NULL,
		.is_for_user = geteuid() != 0 && !sysroot,
	};
}
