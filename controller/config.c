#include "controller/config.h"

#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>

#include "record/probe_cache.h"
#include "util/child.h"
#include "util/file.h"

enum { DEADLINE_MS = 3000, USUAL_CREDENTIAL_S = 120 };

/* libslurm exports what slurm_init read. The public way to it, slurm_load_ctl_conf, is a controller call. */
extern slurm_conf_t slurm_conf;

/* As slurm_auth_opts_to_socket has it: socket=PATH among the options, or a path alone. */
static void find_munge_socket(const char *options, char *path, size_t size)
{
	const char *named = strstr(options, "socket=");

	if (named)
		options = named + strlen("socket=");
	if (named || !strchr(options, '='))
		text_format(path, size, "%.*s", (int)strcspn(options, ","), options);
}

/* In a child, because slurm_init ends the process on any error. */
static void read_in_child(void *context, int out)
{
	static struct slurm_setup setup = {.is_known = true};

	(void)context;
	slurm_init(NULL);
	setup.prologs_see_whole_job = slurm_conf.prolog_flags & PROLOG_FLAG_ALLOC;
	if (slurm_conf.authinfo)
		find_munge_socket(slurm_conf.authinfo, setup.munge_socket, sizeof(setup.munge_socket));
	file_write_all(out, &setup, sizeof(setup));
}

struct slurm_setup config_read(const struct state *state)
{
	struct slurm_setup setup = {.prologs_see_whole_job = true};
	struct probe_cache cache = {"slurm", "setup", 0};
	int64_t stored_ms;
	bool has_answered = child_ask(read_in_child, NULL, DEADLINE_MS, &setup, sizeof(setup));

	if (state && has_answered)
		probe_cache_store(state, &cache, &setup, sizeof(setup));
	else if (state)
		probe_cache_load(state, &cache, &setup, sizeof(setup), &stored_ms);
	return setup;
}

long config_credential_seconds(void)
{
	const char *named = slurm_conf.authinfo ? strstr(slurm_conf.authinfo, "cred_expire=") : NULL;

	return named ? strtol(named + strlen("cred_expire="), NULL, 10) : USUAL_CREDENTIAL_S;
}

bool config_node_address(const char *node, char *address, size_t size)
{
	node_info_msg_t *nodes = NULL;

	slurm_init(NULL);

	bool is_known = slurm_load_node_single(&nodes, (char *)node, SHOW_ALL) == SLURM_SUCCESS &&
			nodes->record_count == 1 && nodes->node_array[0].node_addr &&
			text_format(address, size, "%s", nodes->node_array[0].node_addr);

	slurm_free_node_info_msg(nodes);
	return is_known;
}
