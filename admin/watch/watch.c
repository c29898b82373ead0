/* `fabric-check watch`. Each round reads the policy and the cluster anew, so it may be killed at any moment. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/cli/incident_json.h"
#include "admin/watch/notify.h"
#include "admin/watch/watched_policy.h"
#include "controller/release.h"
#include "controller/round.h"
#include "policy/incident_log.h"
#include "record/probe_cache.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/log.h"
#include "util/trust.h"

enum { USUAL_INTERVAL_S = 10, LONGEST_INTERVAL_S = 20, RELEASE_MS = 15000 };

struct watch {
	struct watched_policy policy;
	struct state state;
	struct incident_log log;
	bool owes_jobs_a_look;
	int64_t time;
	struct error trouble; /* of the last round, so that an outage makes one line */
};

static const struct probe_cache told = {"incidents", "told", sizeof(struct logged_incident)};

static bool tell(void *context, const struct incident *incident, enum incident_event event)
{
	const struct watch *watch = context;
	const struct policy *policy = watch->policy.last_good;
	json_object *object = json_of_incident_event(incident, event, watch->time);
	/* A policy that does not load may name a program, which must hear of this once it does. */
	bool is_told =
		!policy ? access(watch->policy.path, F_OK) != 0
			: notify_send(policy->notify,
				      json_object_to_json_string_ext(
					      object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));

	json_object_put(object);
	if (is_told && event == INCIDENT_ENDS)
		printf("incident %s ends\n", incident->id);
	else if (is_told)
		printf("incident %s %s: %zu node%s, %.200s: %s\n", incident->id, incident_event_names[event],
		       incident->node_count, plural(incident->node_count), incident->members->nodes,
		       incident->summary);
	/* Before a child can inherit it. */
	fflush(stdout);
	return is_told;
}

static bool release_jobs(struct watch *watch, const struct cluster_view *view, struct error *error)
{
	struct released_jobs released;
	bool has_answered =
		jobs_release(&(struct release_request){.view = view, .allowed_ms = RELEASE_MS}, &released, error);
	size_t count = 0;

	for (size_t i = 0; i < released.count; i++)
		count += released.items[i].is_done;
	if (count)
		printf("gave back %zu job%s\n", count, plural(count));
	fflush(stdout);
	free(released.items);
	watch->owes_jobs_a_look = released.has_more;
	return has_answered;
}

static bool run_round(struct watch *watch, struct error *error)
{
	const struct policy *policy = watched_policy_read(&watch->policy);
	bool drains = policy && access(OFF_SWITCH, F_OK) != 0;
	struct cluster_view view;

	if (!cluster_view_after(drains ? round_carry_out : NULL, policy, &view, error))
		return false;
	watch->time = view.time;
	watch->owes_jobs_a_look |= incident_log_update(&watch->log, &view, tell, watch);
	probe_cache_store(&watch->state, &told, watch->log.items ? watch->log.items : (void *)"",
			  watch->log.count * sizeof(*watch->log.items));

	bool is_done = !watch->owes_jobs_a_look || release_jobs(watch, &view, error);

	view_free(&view);
	return is_done;
}

/* Two on one host take turns, and share what was told. Returns a descriptor to close, or -1. */
static int take_turn(struct watch *watch)
{
	char path[PATH_MAX];
	int64_t stored_ms = NOT_KNOWN;
	size_t count;

	state_path(&watch->state, "round", "lock", path);

	int fd = watch->state.access == STATE_WRITE ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;

	if (fd < 0)
		return -1;
	flock(fd, LOCK_EX);

	void *items = probe_cache_load_list(&watch->state, &told, sizeof(*watch->log.items), &count, &stored_ms);

	if (stored_ms != NOT_KNOWN) {
		free(watch->log.items);
		watch->log = (struct incident_log){items, count};
	}
	return fd;
}

static bool run_round_in_turn(struct watch *watch)
{
	struct error error = {""};
	int lock = take_turn(watch);
	bool is_done = run_round(watch, &error);

	/* The sender of a notification may share the descriptor. */
	if (lock >= 0) {
		flock(lock, LOCK_UN);
		close(lock);
	}
	if (!is_done && !text_equal(error.text, watch->trouble.text))
		log_error("%s", error.text);
	watch->trouble = error;
	return is_done;
}

static int run_once(struct watch *watch)
{
	bool is_done = run_round_in_turn(watch) && watch->policy.is_usable;

	/* systemd ends all of a unit's processes with its first. */
	if (getenv("INVOCATION_ID"))
		notify_finish();
	return is_done ? 0 : VERDICT_UNKNOWN;
}

int command_watch(const struct options *options)
{
	struct watch watch = {.policy.path = options_policy(options),
			      .state = {STATE_WRITE, STATE_DIRECTORY, "@watch"},
			      .owes_jobs_a_look = true};
	const char *interval = options->value[OPTION_INTERVAL];
	int64_t interval_s = USUAL_INTERVAL_S;
	struct distrust why;
	struct error error;

	if (interval && (!text_to_number(interval, 10, LONGEST_INTERVAL_S, &interval_s) || interval_s == 0))
		return complain("--interval takes 1 to %d seconds, not '%s'", LONGEST_INTERVAL_S, interval);
	if (geteuid() != 0)
		return complain("run this as root; fabric-check status is for any user");
	if (!trust_own_program(&why))
		return complain("%s", why.error.text);
	if (!state_prepare(&watch.state, &error)) {
		log_error("%s", error.text);
		watch.state.access = STATE_NONE;
	}
	if (options->value[OPTION_ONCE])
		return run_once(&watch);
	for (;;) {
		int64_t next_ms = clock_now_ms() + interval_s * 1000;

		run_round_in_turn(&watch);
		/* Children that were abandoned. */
		while (waitpid(-1, NULL, WNOHANG) > 0)
			continue;
		clock_sleep_ms(MAX(next_ms - clock_now_ms(), 1000 * interval_s / 10));
	}
}
