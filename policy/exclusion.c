#include "policy/exclusion.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static bool is_alike_if_needed(const char *needed, const char *a, const char *b)
{
	return !needed || text_equal(a ? a : "", b ? b : "");
}

bool node_can_stand_in(const struct node_resources *other, const struct node_resources *own,
		       const struct node_resources *needed)
{
	return other->cpus >= MIN(own->cpus, needed->cpus) &&
	       other->memory_mb >= MIN(own->memory_mb, needed->memory_mb) &&
	       other->tmp_disk_mb >= MIN(own->tmp_disk_mb, needed->tmp_disk_mb) &&
	       other->sockets >= MIN(own->sockets, needed->sockets) &&
	       other->cores >= MIN(own->cores, needed->cores) &&
	       other->threads >= MIN(own->threads, needed->threads) &&
	       is_alike_if_needed(needed->features, own->features, other->features) &&
	       is_alike_if_needed(needed->gres, own->gres, other->gres);
}

bool node_is_up_for_job(const struct slurm_node *node, bool job_has_reservation)
{
	return node_is_in_service(node) && !node->is_future && !node->is_unanswering && !node->is_powered_down &&
	       !node->is_rebooting && (job_has_reservation || !(node->is_reserved || node->is_in_maintenance));
}

int64_t exclusion_lifetime_s(const struct policy *policy, const struct settings *settings, bool node_has_fault)
{
	return policy && settings->mode == MODE_ENFORCE && node_has_fault ? policy->jobs.max_wait_ms / 1000 : 0;
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(name, names[i]))
			return true;
	return false;
}

static char *edit_list(const char *list, const char *const *nodes, size_t count, bool adds)
{
	struct error ignored;
	struct hosts *old = hosts_parse(list ? list : "", &ignored);
	struct arena arena = {0};
	char name[LONGEST_NODE_NAME];
	size_t kept = 0;

	if (!old)
		return NULL;

	const char **names = arena_new(&arena, hosts_count(old) + count + 1, sizeof(*names));

	while (hosts_shift(old, name, sizeof(name)))
		if (!is_among(name, nodes, count))
			names[kept++] = arena_text(&arena, name);
	for (size_t i = 0; adds && i < count; i++)
		names[kept++] = nodes[i];

	char *edited = hosts_fold_sorted(names, kept);

	arena_free(&arena);
	hosts_free(old);
	return edited;
}

char *exclusion_edit(const char *list, const char *const *nodes, size_t count, bool adds, struct job_note *note,
		     bool *is_noted)
{
	char *ours = note->is_the_sites ? NULL : edit_list(note->excluded, nodes, count, adds);

	*is_noted = ours && strlen(ours) < sizeof(note->excluded);
	if (*is_noted)
		TEXT_COPY(note->excluded, ours);
	/* A heterogeneous job's note is on its first component alone. */
	if (*is_noted && !note->text[0])
		TEXT_COPY(note->text, "kept off nodes that fail");
	free(ours);
	return edit_list(list, nodes, count, adds);
}
