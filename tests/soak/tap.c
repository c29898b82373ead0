/* For LD_PRELOAD: notes when a process first sends over the verbs double's cable. That shows a test between nodes.
 */
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "events.h"

ssize_t tapped_write(pid_t pid, const struct iovec *near, unsigned long near_count, const struct iovec *far,
		     unsigned long far_count, unsigned long flags) __asm__("process_vm_writev");

ssize_t tapped_write(pid_t pid, const struct iovec *near, unsigned long near_count, const struct iovec *far,
		     unsigned long far_count, unsigned long flags)
{
	static bool has_sent;
	ssize_t sent = syscall(SYS_process_vm_writev, pid, near, near_count, far, far_count, flags);

	if (sent > 0 && !has_sent) {
		has_sent = true;
		note(FOLDER, "sent", "prolog");
	}
	return sent;
}
