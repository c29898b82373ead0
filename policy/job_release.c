#include "policy/job_release.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/exclusion.h"

/* Our start time is set by a node's clock, and with a margin. */
enum { START_TIME_SLACK_S = 60 };

static bool was_stopped_as(const struct slurm_job *seen, const char *action)
{
	return seen->note.start == seen->restarts && text_starts(seen->note.text, action);
}

/* Slurm gives a requeued job a new submit time once its last epilog is over, and counts its delay from then. */
static int64_t earliest_start(const struct slurm_job *seen, const struct slurm_setup *setup)
{
	return seen->submit_time + setup->requeue_delay_s + setup->requeue_margin_s;
}

static bool may_have_our_delay(const struct slurm_job *seen)
{
	return was_stopped_as(seen, "requeued: ") && seen->note.requeues > 1;
}

/* A later start time than we would have set is the owner's. */
static bool has_our_delay(const struct slurm_job *seen, const struct slurm_setup *setup, int64_t now)
{
	return may_have_our_delay(seen) && seen->start_time > MAX(now, earliest_start(seen, setup)) &&
	       seen->start_time <=
		       seen->submit_time + job_delay_s(setup, seen->note.requeues - 1) + START_TIME_SLACK_S;
}

static bool has_our_hold(const struct slurm_job *seen)
{
	return seen->is_held && was_stopped_as(seen, "held: ");
}

bool job_is_touched(const struct slurm_job *seen, const struct slurm_setup *setup, int64_t now,
		    struct view_job *touched)
{
	touched->is_held = has_our_hold(seen);
	touched->has_exclusions = seen->note.excluded[0];
	touched->waits_until = has_our_delay(seen, setup, now) ? seen->start_time : 0;
	TEXT_COPY(touched->why, seen->note.text);
	return seen->is_pending && (touched->is_held || touched->has_exclusions || touched->waits_until);
}

/* A node whose comment is the site's can't tell us. */
static bool may_fail(const struct view_node *node)
{
	return node && (view_node_fails(node) || node->post.kind == POST_THE_SITES);
}

/* The job waits for as long as it could meet the node that stopped it, or another of that incident. */
static bool must_still_wait(const struct slurm_job *seen, const struct cluster_view *view)
{
	const char *why = strchr(seen->note.text, ' ') + 1;
	char name[LONGEST_NODE_NAME];

	TEXT_FORMAT(name, "%.*s", (int)strcspn(why, ":"), why);

	const struct view_node *node = view_find_node(view, name);

	return may_fail(node) && (node->incident == NOT_KNOWN || view->incidents[node->incident].in_service);
}

static void lift_exclusions(const char *excluded, const struct cluster_view *view, struct release *release)
{
	struct error ignored;
	struct hosts *ours = hosts_parse(release->note.excluded, &ignored);
	struct arena arena = {0};
	const char **mended = arena_new(&arena, ours ? hosts_count(ours) + 1 : 1, sizeof(*mended));
	char name[LONGEST_NODE_NAME];
	size_t count = 0;
	bool is_noted;

	while (ours && hosts_shift(ours, name, sizeof(name)))
		if (!view || !may_fail(view_find_node(view, name)))
			mended[count++] = arena_text(&arena, name);
	if (count)
		release->excluded = exclusion_edit(excluded, mended, count, false, &release->note, &is_noted);
	arena_free(&arena);
	hosts_free(ours);
}

struct release release_plan(const struct slurm_job *seen, const char *excluded, const struct cluster_view *view,
			    const struct slurm_setup *setup, int64_t now)
{
	struct release release = {.note = seen->note};

	if (!seen->is_pending)
		return release;
	if (may_have_our_delay(seen) && !(view && must_still_wait(seen, view))) {
		release.is_too_early = seen->is_completing;
		if (!seen->is_completing && has_our_delay(seen, setup, now))
			release.start_time = earliest_start(seen, setup);
	}
	release.lifts_hold = !view && has_our_hold(seen);
	if (seen->note.excluded[0])
		lift_exclusions(excluded, view, &release);
	return release;
}

bool release_changes_job(const struct release *release)
{
	return release->start_time || release->lifts_hold || release->excluded;
}
