/* What the prolog's stages share, and the stages that only tests between nodes have. */
#pragma once

#include "controller/restarted.h"
#include "peer/link.h"
#include "prolog/hook.h"
#include "prolog/shortcut.h"

enum { LINE_BYTES = 1280 };

struct prolog {
	const struct job *job;
	struct state state;
	struct actor actor;
	struct quick_check check;
	int64_t began_ms, probes_end_ms, actions_end_ms;
	enum level level;
	const char *remark; /* why the level is not the one that was asked for */
	bool has_peers;	    /* this node takes part in a full check or link test */
	struct full_check full;
	struct link_test link;
	bool peers_keep_tcp; /* all have heard that this node has no port left */
	struct restart restart;
	const char *sysroot;
	char warning[2 * LINE_BYTES];
	struct record_request to_record;
	bool has_epilog;
	struct shortcut_offer shortcut;
};

/* Acts on this node's own findings, and notes what it has to tell the job, if anything. */
void respond_alone(struct prolog *prolog);

/* Before the quick check. Sets `has_peers`, or a remark if no full check can run. */
void peers_begin(struct prolog *prolog);

/* After it. False if the coordinator has not acted for this node, which must then act by itself. */
bool peers_test(struct prolog *prolog);

/* The same two for a link test, in which a node acts by itself on its own findings. True if the coordinator stopped
 * the job. */
void peers_begin_link_test(struct prolog *prolog);
bool peers_test_links(struct prolog *prolog);

/* The coordinator ends once all have hung up, and meanwhile this node can write its record. */
void peers_hang_up(struct prolog *prolog);
void peers_leave(struct prolog *prolog);
