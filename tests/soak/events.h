/* How the soak's C parts add a line to their node's events. */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* On the Slurm clusters. */
#define FOLDER "/opt/soak"

static inline const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "0";
}

static inline void note_for(const char *node, const char *job, const char *folder, const char *event,
			    const char *hook)
{
	char path[PATH_MAX];
	struct timespec now;

	snprintf(path, sizeof(path), "%s/%s.events", folder, node);
	clock_gettime(CLOCK_REALTIME, &now);

	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	dprintf(fd, "%lld.%06ld %s %s %s %s\n", (long long)now.tv_sec, now.tv_nsec / 1000, event, node, hook, job);
	close(fd);
}

static inline void note(const char *folder, const char *event, const char *hook)
{
	note_for(variable("SLURMD_NODENAME"), variable("SLURM_JOB_ID"), folder, event, hook);
}
