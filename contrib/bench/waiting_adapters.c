/*
 * For LD_PRELOAD: the verbs double as eight two-port adapters, where each call that would reach the firmware or the
 * wire sleeps for BENCH_WAIT_MS. The program's last line is then "OPENS BYTES_MOVED WAITS".
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/doubles/verbs.h"
#include "util/clock.h"
#include "util/text.h"

static int64_t wait_ms;
static _Atomic int *waits;

static void wait_once(void)
{
	++*waits;
	clock_sleep_ms(wait_ms);
}

static void wait_in_verbs(const char *call)
{
	static const char on_the_host[] = "ibv_get_device_list ibv_free_device_list ibv_query_gid ibv_post_recv "
					  "ibv_poll_cq";

	if (!text_list_holds(on_the_host, ' ', call))
		wait_once();
}

/* The kernel asks the firmware for each read of these. */
static bool reaches_firmware(const char *path)
{
	return strstr(path, "/ports/") && (strstr(path, "counters/") || strstr(path, "/pkeys/") ||
					   text_list_holds("state phys_state rate", ' ', basename(path)));
}

int open_and_wait(int folder, const char *path, int flags, mode_t mode) __asm__("openat");

int open_and_wait(int folder, const char *path, int flags, mode_t mode)
{
	int fd = (int)syscall(SYS_openat, folder, path, flags, mode);

	if (fd >= 0 && reaches_firmware(path))
		wait_once();
	return fd;
}

__attribute__((constructor)) static void plug_in(void)
{
	const char *given = getenv("BENCH_WAIT_MS");

	waits = mmap(NULL, sizeof(*waits), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (waits == MAP_FAILED || !given || !text_to_number(given, 10, INT32_MAX, &wait_ms))
		abort();
	verbs_reset(IBV_LINK_LAYER_INFINIBAND);
	verbs->device_count = VERBS_MOST_DEVICES;
	verbs->port_count = 2;
	verbs->on_call = wait_in_verbs;
}

__attribute__((destructor)) static void report(void)
{
	dprintf(STDOUT_FILENO, "%d %llu %d\n", verbs->opens, (unsigned long long)verbs->bytes_moved, *waits);
}
