#include "controller/own_node.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/hosts.h"
#include "record/journal.h"
#include "record/state.h"
#include "util/child.h"
#include "util/contract.h"
#include "util/file.h"

enum { DEADLINE_MS = 3000 };

#define CONFIGLESS_COPY "/run/slurm/conf/slurm.conf"

/* libslurm exports these, though its headers lack them. slurmd finds its own name with the first. */
extern char *slurm_conf_get_nodename(const char *host);
extern int slurm_conf_init(const char *path); /* slurm_init, less the plugins */
extern char *slurm_get_extra_conf_path(const char *name);

/* Without a file, libslurm would wait a minute for one, or look for a controller in DNS. */
static bool has_slurm_conf(void)
{
	const char *named = getenv("SLURM_CONF");

	if (named)
		return access(named, R_OK) == 0;
	return access(slurm_get_extra_conf_path("slurm.conf"), R_OK) == 0 || access(CONFIGLESS_COPY, R_OK) == 0;
}

/* In slurmd's order. In a child, because libslurm ends the process on any error. */
static void look_up_in_child(void *short_host, int out)
{
	char full_host[LONGEST_NODE_NAME] = "", name[LONGEST_NODE_NAME] = "";
	const char *const hosts[] = {short_host, full_host, "localhost", NULL}, *found = NULL;

	if (!has_slurm_conf())
		return;
	gethostname(full_host, sizeof(full_host) - 1);
	slurm_conf_init(NULL);
	for (size_t i = 0; hosts[i] && !found; i++)
		found = slurm_conf_get_nodename(hosts[i]);
	if (found && TEXT_COPY(name, found))
		file_write_all(out, name, sizeof(name));
}

bool own_node_name(char *name, size_t size)
{
	char host[LONGEST_NODE_NAME] = "", found[LONGEST_NODE_NAME];
	struct error ignored;

	gethostname(host, sizeof(host) - 1);
	host[strcspn(host, ".")] = '\0';

	/* Only the prolog's file: `health` and `resume` write theirs under any name that they are given. */
	bool is_known = (journal_nodes_in(STATE_DIRECTORY, "*.journal.prolog", found, sizeof(found)) == 1 &&
			 state_may_read(STATE_DIRECTORY, &ignored)) ||
			child_ask(look_up_in_child, host, DEADLINE_MS, found, sizeof(found));

	text_copy(name, size, is_known ? found : host);
	return is_known;
}
