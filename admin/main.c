#include <signal.h>
#include <stdio.h>

#include "admin/capture/source.h"
#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "controller/own_node.h"
#include "probe/ucx/trial.h"
#include "util/array.h"
#include "util/log.h"

#define ON_A_NODE (TAKES(OPTION_POLICY) | TAKES(OPTION_SYSROOT))

static const struct command commands[] = {
	{"check", command_check,
	 ON_A_NODE | TAKES(OPTION_VERBOSE) | TAKES(OPTION_NODE) | TAKES(OPTION_JOB_NODES) | TAKES(OPTION_FRESH) |
		 TAKES(OPTION_JSON),
	 "Check this node and change nothing. Exits 0, 1, 2 or 3 for pass, warn, fail or unknown."},
	{"env", command_env,
	 ON_A_NODE | TAKES(OPTION_NODE) | TAKES(OPTION_JOB_NODES) | TAKES(OPTION_JOB) | TAKES(OPTION_PLAIN),
	 "Print this node's fabric settings, for eval \"$(fabric-check env)\"."},
	{"pairs", command_pairs,
	 ON_A_NODE | TAKES(OPTION_VERBOSE) | TAKES(OPTION_NODE) | TAKES(OPTION_NODES) | TAKES(OPTION_ALL) |
		 TAKES(OPTION_MUNGE_SOCKET) | TAKES(OPTION_JSON),
	 "Test between nodes, under srun or with --nodes, and drain nothing. The first exits as check does."},
	{"sweep", command_sweep,
	 TAKES(OPTION_POLICY) | TAKES(OPTION_PARTITION) | TAKES(OPTION_NODES) | TAKES(OPTION_DRAIN) |
		 TAKES(OPTION_WAIT) | TAKES(OPTION_JSON) | TAKES(OPTION_OUTPUT) | TAKES(OPTION_VERBOSE),
	 "From a login node: run the full check over the idle nodes, as a Slurm job. Exits as check does."},
	{"capture", command_capture,
	 ON_A_NODE | TAKES(OPTION_NODE) | TAKES(OPTION_OUTPUT) | TAKES(OPTION_ANONYMIZE) | TAKES(OPTION_DEADLINE),
	 "Write all that a check reads on this node to one archive, for --sysroot and for bug reports."},
	{"policy init", command_policy_init,
	 TAKES(OPTION_SYSROOT) | TAKES(OPTION_NODE) | TAKES(OPTION_CAPTURES) | TAKES(OPTION_FROM_NHC) |
		 TAKES(OPTION_NODES) | TAKES(OPTION_OUTPUT),
	 "Write a first policy, from this node, from captures or from an nhc.conf. It replaces no file."},
	{"policy lint", command_policy_lint,
	 ON_A_NODE | TAKES(OPTION_NODE) | TAKES(OPTION_CAPTURES) | TAKES(OPTION_JSON),
	 "Find a policy's mistakes, and the nodes it would drain. Exits 0, 1, 2 or 3 as check does."},
	{"health", command_health, ON_A_NODE | TAKES(OPTION_PREPARE) | TAKES(OPTION_VERBOSE) | TAKES(OPTION_NODE),
	 "For HealthCheckProgram or NHC: check this node, and undo what we did once it is mended."},
	{"resume", command_resume, ON_A_NODE | TAKES(OPTION_REPAIRED) | TAKES(OPTION_VERBOSE) | TAKES(OPTION_NODE),
	 "Check this node again and, if it passes, lift our drain."},
	{"status", command_status, TAKES(OPTION_POLICY) | TAKES(OPTION_JSON),
	 "Show the cluster's incidents, our drains and the jobs that wait for us. Exits as check does."},
	{"watch", command_watch,
	 TAKES(OPTION_POLICY) | TAKES(OPTION_ONCE) | TAKES(OPTION_INTERVAL) | TAKES(OPTION_VERBOSE),
	 "Beside slurmctld: tell of incidents, start waiting jobs after one, and drain for the nodes."},
	{"undo", command_undo,
	 TAKES(OPTION_NODES) | TAKES(OPTION_JOB) | TAKES(OPTION_ALL) | TAKES(OPTION_DRY_RUN) |
		 TAKES(OPTION_VERBOSE),
	 "Give back the nodes and jobs that we touched, but for nodes that still fail."},
	{"explain", command_explain, TAKES_CODE | TAKES(OPTION_POLICY) | TAKES(OPTION_NODE) | TAKES(OPTION_RECORDS),
	 "Say what a finding's code means, what causes it and what to try. Without a code, list them."},
	{"why", command_why,
	 TAKES_JOB | TAKES(OPTION_POLICY) | TAKES(OPTION_LOG) | TAKES(OPTION_RECORDS) | TAKES(OPTION_NO_SLURM) |
		 TAKES(OPTION_JSON),
	 "Say whether the network ended a job, by default your last that failed, and what to do next."},
	{"report", command_report,
	 TAKES(OPTION_POLICY) | TAKES(OPTION_RECORDS) | TAKES(OPTION_NO_SLURM) | TAKES(OPTION_SINCE) |
		 TAKES(OPTION_UNTIL) | TAKES(OPTION_PARTITION) | TAKES(OPTION_CODE) | TAKES(OPTION_JSON) |
		 TAKES(OPTION_HTML) | TAKES(OPTION_METRICS) | TAKES(OPTION_OUTPUT),
	 "Show our drains by cause and, from the nodes' records, what stands out and what it cost."},
	{"history", command_history,
	 TAKES(OPTION_POLICY) | TAKES(OPTION_NODE) | TAKES(OPTION_RECORDS) | TAKES(OPTION_SINCE) |
		 TAKES(OPTION_UNTIL) | TAKES(OPTION_JSON) | TAKES(OPTION_RAW),
	 "Show this node's verdicts, bandwidth and changes of version over time."},
	{"metrics", command_metrics,
	 TAKES(OPTION_POLICY) | TAKES(OPTION_NODE) | TAKES(OPTION_RECORDS) | TAKES(OPTION_OUTPUT),
	 "Print this node's last verdict, findings and bandwidth for Prometheus."},
	{"doctor", command_doctor, TAKES(OPTION_POLICY) | TAKES(OPTION_NODE) | TAKES(OPTION_SLURM_CONF),
	 "Find mistakes in how we are installed on this node, and say what to change. Exits as check does."},
	{"prolog", command_prolog, ON_A_NODE | TAKES(OPTION_VERBOSE),
	 "For slurmd: check the node before a job, and act on the result."},
	{"epilog", command_epilog, ON_A_NODE | TAKES(OPTION_VERBOSE),
	 "For slurmd: see whether a link went bad under a job, and clean up."},
};

/* Nobody types it, so the help does not list it. */
static const struct command sweep_task = {SWEEP_TASK_COMMAND, command_sweep_task,
					  TAKES(OPTION_POLICY) | TAKES(OPTION_DRAIN),
					  "What fabric-check sweep runs on each node."};

static void print_usage(FILE *to)
{
	fputs("Usage: fabric-check COMMAND [OPTION]...\n"
	      "Checks a node's RDMA fabric against the fleet policy.\n\n",
	      to);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(to, "  %-12s %s\n", commands[i].name, commands[i].summary);
	fputs("\nfabric-check COMMAND --help lists a command's options; --version prints the version.\n", to);
}

/* How many of the arguments spell the command's name, which is one word or two; or 0. */
static int words_of_name(const struct command *command, int argc, char **argv)
{
	char both[64];

	if (text_equal(argv[0], command->name))
		return 1;
	return argc > 1 && TEXT_FORMAT(both, "%s %s", argv[0], argv[1]) && text_equal(both, command->name) ? 2 : 0;
}

/* Whether --node would put a name to this machine's own ports. */
static bool names_this_machine(const struct command *command, const struct options *options)
{
	return options->value[OPTION_NODE] && (command->accepted_options & TAKES(OPTION_SYSROOT)) &&
	       !options->value[OPTION_SYSROOT] && !options->value[OPTION_CAPTURES] &&
	       !options->value[OPTION_FROM_NHC];
}

static int run(int argc, char **argv)
{
	struct suggestion suggestion = {.word = argv[0]};

	if (text_equal(argv[0], "--help") || text_equal(argv[0], "-h") || text_equal(argv[0], "help")) {
		print_usage(stdout);
		return 0;
	}
	if (text_equal(argv[0], UCX_TRIAL_COMMAND))
		return ucx_trial_main(argc, argv);
	if (text_equal(argv[0], sweep_task.name)) {
		struct options options;
		int status = options_parse(&sweep_task, argc, argv, &options);

		return status < 0 ? sweep_task.run(&options) : status;
	}
	if (text_equal(argv[0], "--version")) {
		puts("fabric-check " VERSION);
		return 0;
	}
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		int words = words_of_name(&commands[i], argc, argv);

		if (words) {
			struct options options;
			int status = options_parse(&commands[i], argc - words + 1, argv + words - 1, &options);
			struct error error;

			log_set_verbose(options.value[OPTION_VERBOSE] != NULL);
			if (status < 0 && names_this_machine(&commands[i], &options) &&
			    !node_is_this_machine(options.value[OPTION_NODE], &error))
				return complain("%s", error.text);
			/* The hooks that slurmd runs take no --node, and never unpack an archive. */
			if (status < 0 && (commands[i].accepted_options & TAKES(OPTION_NODE)))
				return source_run_command(&commands[i], &options);
			return status < 0 ? commands[i].run(&options) : status;
		}
	}
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		suggestion_offer(&suggestion, commands[i].name);
	if (text_equal(argv[0], "policy"))
		return complain("policy needs a second word: init or lint");
	return complain("unknown command '%s'; try fabric-check %s", argv[0],
			suggestion.best ? suggestion.best : "--help");
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	/* Whoever started us may have ignored it, and then our children's statuses would be lost. */
	signal(SIGCHLD, SIG_DFL);

	int status = run(argc - 1, argv + 1);

	if (fflush(stdout) != 0 || ferror(stdout)) {
		perror("fabric-check: standard output");
		return VERDICT_UNKNOWN;
	}
	return status;
}
