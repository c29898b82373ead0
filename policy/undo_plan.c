#include "policy/undo_plan.h"

static const char *find_obstacle(const struct view_node *node, enum undo_scope scope)
{
	struct slurm_node without_text = node->slurm;

	without_text.has_admins_text = false;
	if (!node_drain_is_ours_to_lift(&without_text))
		return node->slurm.is_rebooting ? "Slurm awaits its reboot"
		       : node->slurm.is_failing ? "Slurm has it as failing"
						: "it is down, and does not answer";
	if (scope != UNDO_NAMED && node->slurm.has_admins_text)
		return "its reason has an admin's text";
	if (scope != UNDO_MENDED || !view_node_fails(node))
		return NULL;
	return post_is_live(&node->post) ? "it still fails" : "no post shows it mended";
}

struct undo_plan undo_plan(const struct view_node *node, enum undo_scope scope)
{
	bool is_ours = node_is_drained_by_us(&node->slurm);
	const char *obstacle = is_ours ? find_obstacle(node, scope) : NULL;

	/* An outdated post on a drained node says that nothing has checked it since its reboot. */
	return (struct undo_plan){
		.resumes = is_ours && !obstacle,
		.clears_post = scope == UNDO_ALL
				       ? node->post.kind == POST_OURS || node->post.says_unchecked
				       : node->post.kind == POST_OURS && node->post.is_outdated && !obstacle,
		.obstacle = obstacle,
	};
}
