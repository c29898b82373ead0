/* For LD_PRELOAD: notes when a process first sends over the verbs double's cable. That shows a test between nodes.
 */
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "events.h"

static const char *node, *job;

/* The program clears its environment. */
__attribute__((constructor)) static void remember_job(void)
{
	node = variable("SLURMD_NODENAME");
	job = variable("SLURM_JOB_ID");
}

ssize_t tapped_write(pid_t pid, const struct iovec *near, unsigned long near_count, const struct iovec *far,
		     unsigned long far_count, unsigned long flags) __asm__("process_vm_writev");

ssize_t tapped_write(pid_t pid, const struct iovec *near, unsigned long near_count, const struct iovec *far,
		     unsigned long far_count, unsigned long flags)
{
	static bool has_sent;
	ssize_t sent = syscall(SYS_process_vm_writev, pid, near, near_count, far, far_count, flags);

	if (sent > 0 && !has_sent) {
		has_sent = true;
		note_for(node, job, FOLDER, "sent", "prolog");
	}
	return sent;
}
