#include <stdlib.h>

#include "policy/checks.h"

/* What libibverbs accepts. */
enum { OLDEST_VERBS_ABI = 3, NEWEST_VERBS_ABI = 6 };

/* Only the release, like 5.8: the build numbers of a package and of its modules may differ. */
static bool is_same_release(const char *a, const char *b)
{
	char *a_end, *b_end;

	return strtol(a, &a_end, 10) == strtol(b, &b_end, 10) &&
	       (*a_end != '.' || *b_end != '.' || strtol(a_end + 1, NULL, 10) == strtol(b_end + 1, NULL, 10));
}

static void check_driver(const struct stack_parts *parts, struct findings *findings)
{
	if (!parts->installed_ofed[0] || !parts->loaded_ofed[0])
		return;
	if (text_equal(parts->loaded_ofed, "none"))
		findings_add(findings, CODE_STACK_MISMATCH, NULL, "in-kernel", parts->installed_ofed,
			     "the kernel's own %s is loaded, but OFED %s is installed", parts->driver,
			     parts->installed_ofed);
	else if (!is_same_release(parts->loaded_ofed, parts->installed_ofed))
		findings_add(findings, CODE_STACK_MISMATCH, NULL, parts->loaded_ofed, parts->installed_ofed,
			     "%s %s is loaded, but OFED %s is installed", parts->driver, parts->loaded_ofed,
			     parts->installed_ofed);
}

static void check_parts(const struct stack_parts *parts, struct findings *findings)
{
	size_t before = findings->count;
	char observed[128], expected[16];

	check_driver(parts, findings);
	/* Together these two are one fault. */
	if (findings->count == before && parts->in_tree[0] && parts->out_of_tree[0]) {
		TEXT_FORMAT(observed, "%s is the kernel's own and %s is not", parts->in_tree, parts->out_of_tree);
		findings_add(findings, CODE_STACK_MISMATCH, NULL, observed, "modules from one source", "%s",
			     observed);
	}
	if (parts->verbs_abi > 0 && (parts->verbs_abi < OLDEST_VERBS_ABI || parts->verbs_abi > NEWEST_VERBS_ABI)) {
		TEXT_FORMAT(observed, "%lld", (long long)parts->verbs_abi);
		TEXT_FORMAT(expected, "%d to %d", OLDEST_VERBS_ABI, NEWEST_VERBS_ABI);
		findings_add(findings, CODE_STACK_MISMATCH, NULL, observed, expected,
			     "the kernel has verbs ABI %s, and libibverbs takes %s", observed, expected);
	}
	if (parts->hidden_from_psm2[0])
		findings_add(findings, CODE_STACK_MISMATCH, NULL, parts->hidden_from_psm2, "hfi1_N",
			     "%s is an Omni-Path device, which PSM2 finds only as hfi1_N: stop udev renaming it",
			     parts->hidden_from_psm2);
}

void stack_check(const struct stack_rules *rules, const struct stack_facts *stack, struct findings *findings)
{
	for (size_t i = 0; i < rules->modules.count; i++) {
		const char *module = rules->modules.items[i];

		if (!stack->modules_known)
			findings_add_unknown(findings, CODE_MODULE, NULL, "kernel modules", module);
		else if (!stack->module_loaded[i])
			findings_add(findings, CODE_MODULE, NULL, "not loaded", module, "%s is not loaded", module);
	}
	version_check(CODE_OFED, NULL, "OFED", &rules->ofed, stack->ofed, false, findings);
	version_check(CODE_RDMA_CORE, NULL, "rdma-core", &rules->rdma_core, stack->rdma_core, false, findings);
	check_parts(&stack->parts, findings);
}
