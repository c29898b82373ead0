#include "controller/node_address.h"

#include <slurm/slurm.h>

#include "util/text.h"

/* libslurm exports it, but has it in no public header. */
extern char *slurm_conf_get_address(const char *node_name);

bool node_address_in_config(const char *node, char *address, size_t size)
{
	slurm_init(NULL);

	const char *found = slurm_conf_get_address(node);

	return found && text_copy(address, size, found);
}

bool node_address_from_controller(const char *node, char *address, size_t size)
{
	node_info_msg_t *nodes = NULL;

	slurm_init(NULL);

	bool is_known = slurm_load_node_single(&nodes, (char *)node, SHOW_ALL) == SLURM_SUCCESS &&
			nodes->record_count == 1 && nodes->node_array[0].node_addr &&
			text_copy(address, size, nodes->node_array[0].node_addr);

	slurm_free_node_info_msg(nodes);
	return is_known;
}
