/* Which of a kind's ports carry a file system, as far as rules can say so for all of its nodes. */
#pragma once

#include "admin/capture/mounts.h"
#include "admin/policy/fleet.h"

struct storage {
	struct mounted over_all; /* the ports that jobs get; none of them is then in the list below */
	struct storage_port {
		const struct port_facts *port; /* every sound node of the kind has an active one of its name */
		struct mounted mounted;
		bool is_for_jobs;
	} * ports;
	size_t count;
	struct names unplaced; /* nodes with a file system on a port that is not known, or that no rule can name */
};

struct storage storage_plan(const struct fleet *fleet, size_t kind);
bool storage_has_port(const struct storage *storage, const struct port_facts *port);
void storage_free(struct storage *storage);
