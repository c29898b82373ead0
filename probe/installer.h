/*
 * Spack and EasyBuild leave a middleware to an account of their own. Root never loads that: the process that tries
 * it becomes that account first. The account can still decide the trial's result, so the policy must name it.
 * Its code can also read that process's memory, so no key may be read before the quick check, but in another child.
 */
#pragma once

#include "policy/facts.h"
#include "util/trust.h"

struct admission {
	const char *installer; /* a name or UID:GID; may be NULL */
	const char *port;      /* the one to be tried; NULL for any */
	bool (*files_are_trusted)(const void *context, struct distrust *why);
	const void *context;
};

/* In a child, which may no longer be root afterwards. PROBE_PASSED if it may load the files. Can block. */
enum probe_outcome installer_admit(const struct admission *admission, struct distrust *why);

/* A result as such a child has sent it, whatever its bytes are. */
struct probe_result installer_take_result(const void *bytes);
