#include <signal.h>
#include <stdio.h>

#include "admin/commands.h"
#include "probe/ucx/trial.h"
#include "util/array.h"

#define ON_A_NODE (BIT(OPTION_POLICY) | BIT(OPTION_SYSROOT))

static const struct command commands[] = {
	{"check", command_check,
	 ON_A_NODE | BIT(OPTION_NODE) | BIT(OPTION_JOB_NODES) | BIT(OPTION_FRESH) | BIT(OPTION_JSON),
	 "Check this node and change nothing. Exits 0, 1, 2 or 3 for pass, warn, fail or unknown."},
	{"env", command_env,
	 ON_A_NODE | BIT(OPTION_NODE) | BIT(OPTION_JOB_NODES) | BIT(OPTION_JOB) | BIT(OPTION_PLAIN),
	 "Print this node's fabric settings, for eval \"$(fabric-check env)\"."},
	{"pairs", command_pairs,
	 ON_A_NODE | BIT(OPTION_NODE) | BIT(OPTION_NODES) | BIT(OPTION_ALL) | BIT(OPTION_MUNGE_SOCKET) |
		 BIT(OPTION_JSON),
	 "Test between nodes, under srun or with --nodes, and drain nothing. Exits as check does."},
	{"prolog", command_prolog, ON_A_NODE, "For slurmd: check the node before a job, and act on the result."},
	{"epilog", command_epilog, ON_A_NODE, "For slurmd: clean up after a job."},
};

static void print_usage(FILE *to)
{
	fputs("Usage: fabric-check COMMAND [OPTION]...\n"
	      "Checks a node's RDMA fabric against the fleet policy.\n\n",
	      to);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(to, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputs("\nfabric-check COMMAND --help lists a command's options; --version prints the version.\n", to);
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
	if (text_equal(argv[0], "--version")) {
		puts("fabric-check " VERSION);
		return 0;
	}
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (text_equal(argv[0], commands[i].name)) {
			struct options options;
			int status = options_parse(&commands[i], argc, argv, &options);

			return status < 0 ? commands[i].run(&options) : status;
		}
		suggestion_offer(&suggestion, commands[i].name);
	}
	fprintf(stderr, "fabric-check: unknown command '%s'; try fabric-check %s\n", argv[0],
		suggestion.best ? suggestion.best : "--help");
	return EXIT_USAGE;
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
