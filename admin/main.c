#include <signal.h>
#include <stdio.h>

#include "admin/capture/source.h"
#include "admin/cli/complain.h"
#include "admin/command_table.h"
#include "controller/own_node.h"
#include "probe/ucx/trial.h"
#include "util/array.h"
#include "util/log.h"

static void print_usage(FILE *to)
{
	fputs("Usage: fabric-check COMMAND [OPTION]...\n"
	      "Checks a node's RDMA fabric against the fleet policy.\n\n",
	      to);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(to, "  %-12s %s\n", commands[i].name, commands[i].summary);
	fputs("\nfabric-check COMMAND --help gives its options and exit statuses; --version prints the version.\n",
	      to);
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
	return options->value[OPTION_NODE] && command->options[OPTION_SYSROOT] && !options->value[OPTION_SYSROOT] &&
	       !options->value[OPTION_CAPTURES] && !options->value[OPTION_FROM_NHC];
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
			if (status < 0 && commands[i].options[OPTION_NODE])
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
