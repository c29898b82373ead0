/*
 * Stands for the program on the Slurm clusters. It notes each prolog that runs it, so that the tally sees which
 * did not, and gives the real program the verbs double for its adapter. While FOLDER/NODE.lossy exists, the node's
 * cable loses large messages.
 */
#include "events.h"

int main(int argc, char **argv)
{
	char lossy[PATH_MAX];

	if (argc > 1 && strcmp(argv[1], "prolog") == 0)
		note(FOLDER, "ran", "prolog");
	snprintf(lossy, sizeof(lossy), FOLDER "/%s.lossy", variable("SLURMD_NODENAME"));
	if (access(lossy, F_OK) == 0)
		setenv("DROPS_FROM_BYTES", "2048", 1);
	setenv("LD_PRELOAD", FOLDER "/tap.so /opt/build/slurm-tests/adapter.so", 1);
	execv("/usr/local/bin/fabric-check", argv);
	return EXIT_FAILURE;
}
