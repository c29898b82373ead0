/*
 * Usage: watch round|jobs
 *
 * Runs one round of `watch` on 10,000 nodes that all ask for a drain, or ends an incident for which 100,000 jobs
 * wait. libslurm's calls are replaced by answers from memory, so what is timed is our own share. Prints the
 * microseconds, and the KiB of the largest process and its parent together.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "controller/release.h"
#include "controller/round.h"
#include "policy/incident_log.h"
#include "util/clock.h"

#define POLICY                                                                                                     \
	"{version: 1, mode: enforce, drain: {by: watch}, groups: [{nodes: 'cn[0-999]', drain: {budget: 5%}}, {}]}"

enum { NODE_COUNT = 10000, JOB_COUNT = 100000, BUDGET = 500, BOOT_TIME = 1000 };

static node_info_msg_t nodes;
static job_info_msg_t jobs;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names for --wrap
int __wrap_slurm_load_node(__attribute__((unused)) time_t since, node_info_msg_t **message)
{
	*message = &nodes;
	return 0;
}

int __wrap_slurm_load_node_single(node_info_msg_t **message, const char *name)
{
	static node_info_msg_t one = {.record_count = 1};

	one.node_array = &nodes.node_array[strtoul(name + strlen("cn"), NULL, 10)];
	*message = &one;
	return 0;
}

int __wrap_slurm_load_jobs(__attribute__((unused)) time_t since, job_info_msg_t **message)
{
	*message = &jobs;
	return 0;
}

int __wrap_slurm_load_job(job_info_msg_t **message, uint32_t id)
{
	static job_info_msg_t one = {.record_count = 1};

	one.job_array = &jobs.job_array[id - 1];
	*message = &one;
	return 0;
}

#define SUCCEEDS(name)                                                                                             \
	int __wrap_##name(void)                                                                                    \
	{                                                                                                          \
		return 0;                                                                                          \
	}
SUCCEEDS(slurm_init)
SUCCEEDS(slurm_update_node)
SUCCEEDS(slurm_update_job)
SUCCEEDS(slurm_free_node_info_msg)
SUCCEEDS(slurm_free_job_info_msg)
SUCCEEDS(syslog)
SUCCEEDS(__syslog_chk)
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static char *text_of(const char *format, ...) PRINTF_LIKE(1);

static char *text_of(const char *format, ...)
{
	va_list values;

	va_start(values, format);

	char *text = memory_format(format, values);

	va_end(values);
	return text;
}

/* Forty nodes share a leaf. */
static char *post_of(int node, long long time)
{
	return text_of("fabric: port-down mlx5_0:1 is Down/Polling, want Active; cable to leaf%d (0x%016x) port %d "
		       "(health check) "
		       "{fail boot=%d since=%lld asked=%lld "
		       "port=mlx5_0:1,%lld,leaf%d,0x%016x,%d,ib0,0000:3b:00.0,4,0x%016x,%d,MT%d}",
		       node / 40, node / 40, node % 40, BOOT_TIME, time, time, time, node / 40, node / 40,
		       node % 40, node, node + 1, node);
}

static void make_nodes(bool fail)
{
	long long now = time(NULL);

	nodes = (node_info_msg_t){.record_count = NODE_COUNT,
				  .node_array = memory_new(NODE_COUNT, sizeof(node_info_t))};
	for (int i = 0; i < NODE_COUNT; i++)
		nodes.node_array[i] = (node_info_t){
			.name = text_of("cn%d", i),
			.node_state = NODE_STATE_IDLE,
			.boot_time = BOOT_TIME,
			.comment = fail ? post_of(i, now - i % 9) : NULL,
		};
}

static void make_jobs(void)
{
	time_t now = time(NULL);

	jobs = (job_info_msg_t){.record_count = JOB_COUNT,
				.job_array = memory_new(JOB_COUNT, sizeof(slurm_job_info_t))};
	for (uint32_t i = 0; i < JOB_COUNT; i++)
		jobs.job_array[i] = (slurm_job_info_t){
			.job_id = i + 1,
			.job_state = JOB_PENDING,
			.restart_cnt = 4,
			.submit_time = now,
			.eligible_time = now + 900,
			.exc_nodes = text_of("cn%u", i % NODE_COUNT),
			.admin_comment =
				text_of("fabric-check: requeued: cn%u: port-down mlx5_0:1 is Down/Polling, want "
					"Active {excluded=cn%u} {since=1} [start 4, requeues 4]",
					i % NODE_COUNT, i % NODE_COUNT),
		};
}

static bool tell(void *count, const struct incident *incident, enum incident_event event)
{
	*(size_t *)count += event == INCIDENT_BEGINS ? incident->node_count : 0;
	return true;
}

static long largest_kib(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return usage.ru_maxrss;
}

int main(int argc, char **argv)
{
	bool is_round = argc > 1 && text_equal(argv[1], "round");
	struct released_jobs released = {0};
	struct incident_log log = {0};
	struct cluster_view view;
	struct error error = {""};
	size_t told = 0, given_back = 0;

	make_nodes(is_round);
	if (!is_round)
		make_jobs();

	int64_t began_ns = clock_now_ns();
	struct policy *policy = policy_parse("bench", POLICY, strlen(POLICY), &error);
	bool is_done = policy && cluster_view_after(round_carry_out, policy, &view, &error);

	if (is_done)
		incident_log_update(&log, &view, tell, &told);
	if (is_done && !is_round)
		jobs_release(&(struct release_request){.view = &view, .allowed_ms = 60000}, &released, &error);

	int64_t took_us = (clock_now_ns() - began_ns) / 1000;

	for (size_t i = 0; i < released.count; i++)
		given_back += released.items[i].start_time && released.items[i].lifts_exclusions;
	if (!is_done ||
	    (is_round ? told != NODE_COUNT || view_count(&view).drained != BUDGET : given_back != JOB_COUNT)) {
		printf("bench: the work was not done: %s\n", error.text);
		return 2;
	}
	printf("%lld %ld\n", (long long)took_us, largest_kib(RUSAGE_SELF) + largest_kib(RUSAGE_CHILDREN));
	return 0;
}
