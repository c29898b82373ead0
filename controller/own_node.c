#include "controller/own_node.h"

#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "controller/config.h"
#include "controller/nodes.h"
#include "record/journal.h"
#include "record/state.h"
#include "util/child.h"
#include "util/contract.h"
#include "util/file.h"

enum { DEADLINE_MS = 3000, ASK_NODE_MS = 15000 };

/* libslurm exports these, though its headers lack them. slurmd finds its own name with the first. */
extern char *slurm_conf_get_nodename(const char *host);
extern int slurm_conf_init(const char *path); /* slurm_init, less the plugins */

/* In slurmd's order. In a child, because libslurm ends the process on any error. */
static void look_up_in_child(void *short_host, int out)
{
	char full_host[LONGEST_NODE_NAME] = "", name[LONGEST_NODE_NAME] = "";
	const char *const hosts[] = {short_host, full_host, "localhost", NULL}, *found = NULL;

	if (!config_has_file())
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

static bool is_own_host_name(const char *name)
{
	char own[LONGEST_NODE_NAME] = "";
	size_t length = name ? strcspn(name, ".") : 0;

	gethostname(own, sizeof(own) - 1);
	return length && length == strcspn(own, ".") && strncasecmp(name, own, length) == 0;
}

/* Only an address of this machine can be bound. */
static bool is_own_address(const char *name)
{
	struct addrinfo *found = NULL;
	bool is_own = false;

	if (!name || getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found) != 0)
		return false;
	for (const struct addrinfo *at = found; at && !is_own; at = at->ai_next) {
		int fd = socket(at->ai_family, SOCK_DGRAM, 0);

		is_own = fd >= 0 && bind(fd, at->ai_addr, at->ai_addrlen) == 0;
		close(fd);
	}
	freeaddrinfo(found);
	return is_own;
}

static void is_another_in_child(void *node, int out)
{
	if (!config_has_file())
		return;
	slurm_init(NULL);

	node_info_msg_t *nodes = node_load_info(node);

	if (!nodes || nodes->record_count != 1)
		return;

	const node_info_t *info = nodes->node_array;
	bool is_another = !is_own_host_name(info->node_hostname);

	/* Said at once, since a name server may hang. */
	file_write_all(out, &is_another, sizeof(is_another));
	if (is_another && is_own_address(info->node_addr))
		file_write_all(out, &(bool){false}, sizeof(bool));
}

bool node_is_this_machine(const char *node, struct error *error)
{
	const char *by_slurmd = getenv("SLURMD_NODENAME");
	bool is_another = false;

	if (!(by_slurmd && text_equal(by_slurmd, node)) && !is_own_host_name(node))
		child_ask(is_another_in_child, node, ASK_NODE_MS, &is_another, sizeof(is_another));
	return !is_another ||
	       error_set(error,
			 "%s is another machine, and only this one's ports can be checked here; run this on %s",
			 node, node);
}
