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
	const char *name, *argument, *meaning;
} option_table[OPTION_COUNT] = {
	[OPTION_POLICY] = {"policy", "FILE", "the fleet policy; by default " DEFAULT_POLICY_PATH},
	[OPTION_SYSROOT] = {"sysroot", "PATH",
			    "read a capture (an archive, or a folder with sys) and open no device"},
	[OPTION_NODE] = {"node", "NAME", "the node's name; by default the capture's, or Slurm's for this host"},
	[OPTION_JOB_NODES] = {"job-nodes", "HOSTLIST", "plan the settings for a job on these nodes"},
	[OPTION_JOB] = {"job", "ID", "the settings that this job was given; by default $SLURM_JOB_ID's"},
	[OPTION_NODES] = {"nodes", "HOSTLIST",
			  "all the nodes: those that run this, or that nhc.conf's patterns are tried on"},
	[OPTION_ALL] = {"all", NULL, "test every pair, not just two partners for each node"},
	[OPTION_MUNGE_SOCKET] = {"munge-socket", "PATH", "munged's socket; by default Slurm's, or munge's own"},
	[OPTION_FRESH] = {"fresh", NULL, "try UCX and DAPL again, though a job's pass still holds"},
	[OPTION_PLAIN] = {"plain", NULL, "print NAME=VALUE lines, as for a container's --env-file"},
	[OPTION_JSON] = {"json", NULL, "print one JSON object on one line"},
	[OPTION_OUTPUT] = {"output", "FILE", "the file to write, or - for standard output; by default NODE.tar.gz"},
	[OPTION_ANONYMIZE] = {"anonymize", NULL, "replace the site's names and addresses, and keep the verdict"},
	[OPTION_DEADLINE] = {"deadline", "SECONDS", "how long a device may take to be read; by default 20"},
	[OPTION_CAPTURES] = {"captures", "DIR", "a folder of captures, as archives or unpacked"},
	[OPTION_FROM_NHC] = {"from-nhc", "FILE", "take the rules from the fabric lines of an nhc.conf"},
	[OPTION_LOG] = {"log", "FILE", "the job's output, in place of what Slurm names; repeat it for more files"},
	[OPTION_RECORDS] = {"records", "PATH", "read records from a file, a folder, or - for standard input"},
	[OPTION_NO_SLURM] = {"no-slurm", NULL, "go by the records alone"},
	[OPTION_SINCE] = {"since", "TIME", "from a time like 2026-03-01 or 2026-03-01T14:00, or an age like 7d"},
	[OPTION_UNTIL] = {"until", "TIME", "up to such a time; a date includes its day"},
	[OPTION_PARTITION] = {"partition", "NAME", "only this partition's nodes and jobs"},
	[OPTION_CODE] = {"code", "CODE,...", "only drains, faults and jobs with these findings"},
	[OPTION_HTML] = {"html", NULL, "print one self-contained page, with a map and plots"},
	[OPTION_METRICS] = {"metrics", NULL, "print the drains and the budget for Prometheus"},
	[OPTION_REPAIRED] = {"repaired", NULL, "forget the old flaps, errors and ports first, as for a new cable"},
	[OPTION_RAW] = {"raw", NULL, "print the stored lines, for report --records"},
	[OPTION_SLURM_CONF] = {"slurm-conf", NULL,
			       "print only the lines to change in slurm.conf, merged with yours"},
	[OPTION_ONCE] = {"once", NULL, "run one round and exit, as from a timer"},
	[OPTION_INTERVAL] = {"interval", "SECONDS", "from one round to the next; by default 10"},
	[OPTION_DRY_RUN] = {"dry-run", NULL, "say what would be done, and change nothing"},
	[OPTION_PREPARE] = {"prepare", NULL,
			    "only try UCX and the like ahead of the next job; drain and resume nothing"},
	[OPTION_DRAIN] = {"drain", NULL, "for root: drain the nodes that fail, within the mode and the budget"},
	[OPTION_WAIT] = {"wait", "SECONDS", "how long each job may wait in the queue; by default 60"},
	[OPTION_VERBOSE] = {"verbose", NULL, "log each call to Slurm, and what the libraries print"},
};

#define OWN_RECORDS "in place of this node's own records: a file, a folder, or - for standard input"
#define REPLACED_FILE "replace this file in one step, keeping its mode and owner"

/* Where the table's words don't fit a command. */
static const char *meaning_for(const struct command *command, enum option_name option)
{
	static const struct {
		const char *command;
		enum option_name option;
		const char *meaning;
	} meanings[] = {
		{"pairs", OPTION_SYSROOT, "read a capture and open no device: the nodes meet, but test no pair"},
		{"pairs", OPTION_NODE, "this machine's name in the list; by default Slurm's for it"},
		{"pairs", OPTION_NODES, "outside srun: all the nodes that run this, in the same order on each"},
		{"pairs", OPTION_MUNGE_SOCKET, "munged's socket; by default Slurm's, or with --nodes munge's own"},
		{"sweep", OPTION_POLICY, "its path here and on the nodes; by default " DEFAULT_POLICY_PATH},
		{"sweep", OPTION_PARTITION, "only these, with commas between; by default all that are not hidden"},
		{"sweep", OPTION_NODES, "only those of these nodes that are idle"},
		{"sweep", OPTION_OUTPUT, "put the JSON in this file, in one step, and print no matrix"},
		{"sweep", OPTION_VERBOSE, "show progress without a terminal too, and log each call to Slurm"},
		{"capture", OPTION_POLICY,
		 "with --anonymize: whose verdict to keep; by default " DEFAULT_POLICY_PATH},
		{"capture", OPTION_SYSROOT, "in place of this node: another capture, or a folder with sys"},
		{"capture", OPTION_NODE,
		 "the name that the capture bears; by default its source's, or this host's"},
		{"capture", OPTION_OUTPUT,
		 "the file to write or replace, or - for a pipe; by default a new NODE.tar.gz"},
		{"policy init", OPTION_OUTPUT, "a new file for the policy; by default standard output"},
		{"report", OPTION_POLICY, "where the budget comes from; by default " DEFAULT_POLICY_PATH},
		{"report", OPTION_OUTPUT, "with --json, --html or --metrics: " REPLACED_FILE},
		{"status", OPTION_POLICY, "where the budgets come from; by default " DEFAULT_POLICY_PATH},
		{"undo", OPTION_NODES, "only these nodes, even if they still fail or carry an admin's text"},
		{"undo", OPTION_JOB, "only these jobs, with commas between; an array's id names all its tasks"},
		{"undo", OPTION_ALL, "also the nodes that still fail, and all posts"},
		{"why", OPTION_POLICY, "where records.copy_to comes from; by default " DEFAULT_POLICY_PATH},
		{"why", OPTION_NO_SLURM, "go by the logs and the records alone"},
		{"explain", OPTION_NODE, "whose records to look the code up in; by default this host's"},
		{"explain", OPTION_RECORDS, OWN_RECORDS},
		{"history", OPTION_NODE, "whose records to read; by default this host's"},
		{"history", OPTION_RECORDS, OWN_RECORDS},
		{"metrics", OPTION_NODE, "whose records to read; by default this host's"},
		{"metrics", OPTION_RECORDS, OWN_RECORDS},
		{"metrics", OPTION_OUTPUT, REPLACED_FILE},
	};

	for (size_t i = 0; i < COUNT_OF(meanings); i++)
		if (meanings[i].option == option && text_equal(meanings[i].command, command->name))
			return meanings[i].meaning;
	return option_table[option].meaning;
}

static void print_help(const struct command *command)
{
	printf("Usage: fabric-check %s %s[OPTION]...\n%s\n\n", command->name,
	       command->accepted_options & TAKES_CODE  ? "[CODE] "
	       : command->accepted_options & TAKES_JOB ? "[JOB] "
						       : "",
	       command->summary);
	for (unsigned i = 0; i < OPTION_COUNT; i++) {
		char usage[48];

		TEXT_FORMAT(usage, "--%s %s", option_table[i].name,
			    option_table[i].argument ? option_table[i].argument : "");
		if (command->accepted_options & TAKES(i))
			printf("  %-22s %s\n", usage, meaning_for(command, i));
	}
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
		if (command->accepted_options & TAKES(i))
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
	if (optind < argc && (command->accepted_options & (TAKES_CODE | TAKES_JOB)))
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
