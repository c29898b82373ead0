#include "controller/config.h"

#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/probe_cache.h"
#include "util/array.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { DEADLINE_MS = 3000, RECENT_MS = 60000, USUAL_CREDENTIAL_S = 120, USUAL_HEALTH_S = 60, LEAST_MARGIN_S = 4 };
/* Where AuthInfo has no ttl: munged's default, and that of auth/slurm. */
enum { MUNGE_TTL_S = 300, KEY_TTL_S = 60 };

#define CONFIGLESS_COPY "/run/slurm/conf/slurm.conf"

static const struct slurm_setup usual_setup = {
	.prologs_see_whole_job = true,
	.scripts_await_prologs = true,
	.steps_await_prologs = true,
	.uses_munge = true,
	.requeue_delay_s = USUAL_CREDENTIAL_S + 1,
	.timeouts = {10, 10, NOT_KNOWN, NOT_KNOWN, USUAL_HEALTH_S, KEY_TTL_S},
};

static const struct probe_cache cache = {"slurm", "setup", 0};

/* libslurm exports what slurm_init read. The public way to it, slurm_load_ctl_conf, is a controller call. */
extern slurm_conf_t slurm_conf;
extern char *slurm_get_extra_conf_path(const char *name);

bool config_has_file(void)
{
	const char *named = getenv("SLURM_CONF");

	if (named)
		return access(named, R_OK) == 0;

	/* Never freed: that takes libslurm's own function, and this is asked once or twice. */
	static const char *usual;

	usual = usual ? usual : slurm_get_extra_conf_path("slurm.conf");
	return access(usual, R_OK) == 0 || access(CONFIGLESS_COPY, R_OK) == 0;
}

/* As slurm_auth_opts_to_socket has it: socket=PATH among the options, or a path alone. */
static void find_munge_socket(const char *options, char *path, size_t size)
{
	const char *named = strstr(options, "socket=");

	if (named)
		options = named + strlen("socket=");
	if (named || !strchr(options, '='))
		text_format(path, size, "%.*s", (int)strcspn(options, ","), options);
}

/*
 * auth/slurm takes slurm.jwks before slurm.key, from the folder of slurm.conf. A configless node has only a cache
 * there, and its key in the usual folder.
 */
static struct slurm_key find_key(void)
{
	const char *confs[] = {slurm_conf.slurm_conf, "/etc/slurm/slurm.conf"},
		   *names[] = {"slurm.jwks", "slurm.key"};
	struct slurm_key key = {"/etc/slurm/slurm.key", slurm_conf.slurm_user_id};
	char path[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(confs); i++)
		for (size_t j = 0; confs[i] && j < COUNT_OF(names); j++)
			if (access(file_beside(confs[i], names[j], path), F_OK) == 0 && TEXT_COPY(key.path, path))
				return key;
	return key;
}

static int number_after(const char *options, const char *name, int otherwise)
{
	const char *named = options ? strcasestr(options, name) : NULL;

	return named ? (int)strtol(named + strlen(name), NULL, 10) : otherwise;
}

static int limit_of(uint16_t seconds)
{
	return seconds == NO_VAL16 || seconds == INFINITE16 || seconds == 0 ? NOT_KNOWN : seconds;
}

static bool uses_munge(void)
{
	return !slurm_conf.authtype || strstr(slurm_conf.authtype, "munge");
}

static int read_credential_s(void)
{
	int ttl_s = number_after(slurm_conf.authinfo, "ttl=", 0);

	return ttl_s > 0 ? ttl_s : uses_munge() ? MUNGE_TTL_S : KEY_TTL_S;
}

static struct slurm_timeouts read_timeouts(void)
{
	struct slurm_timeouts timeouts = {slurm_conf.batch_start_timeout, slurm_conf.msg_timeout,
					  .health_s = USUAL_HEALTH_S, .credential_s = read_credential_s()};

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
	timeouts.prolog_s = limit_of(slurm_conf.prolog_timeout);
	timeouts.epilog_s = limit_of(slurm_conf.epilog_timeout);
#else
	timeouts.prolog_s = timeouts.epilog_s = limit_of(slurm_conf.prolog_epilog_timeout);
#endif
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
	timeouts.health_s = limit_of(slurm_conf.health_check_timeout);
#endif
	return timeouts;
}

struct slurm_setup config_current(void)
{
	unsigned flags = slurm_conf.prolog_flags;
	bool allocates = flags & PROLOG_FLAG_ALLOC, holds = allocates && !(flags & PROLOG_FLAG_NOHOLD);
	struct slurm_setup setup = {
		.is_known = true,
		.prologs_see_whole_job = allocates,
		.scripts_await_prologs = holds && (flags & PROLOG_FLAG_DEFER_BATCH),
		.steps_await_prologs = holds,
		.jobs_are_private = slurm_conf.private_data & PRIVATE_DATA_JOBS,
		.uses_munge = uses_munge(),
		.requeue_delay_s = number_after(slurm_conf.authinfo, "cred_expire=", USUAL_CREDENTIAL_S) + 1,
		.timeouts = read_timeouts(),
	};

#ifdef PROLOG_FLAG_FORCE_REQUEUE_ON_FAIL
	setup.forces_requeue = flags & PROLOG_FLAG_FORCE_REQUEUE_ON_FAIL;
#endif
	if (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0))
		setup.requeue_delay_s =
			number_after(slurm_conf.sched_params, "requeue_delay=", setup.requeue_delay_s - 1) + 1;
	/* See start_delay_s in controller/stop.c. */
	if (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0))
		setup.requeue_margin_s = MAX(setup.requeue_delay_s / 4, LEAST_MARGIN_S) - 1;
	/* Under auth/slurm, a lone word such as use_client_ids is no socket. */
	if (slurm_conf.authinfo && (setup.uses_munge || strstr(slurm_conf.authinfo, "socket=")))
		find_munge_socket(slurm_conf.authinfo, setup.munge_socket, sizeof(setup.munge_socket));
	if (!setup.uses_munge)
		setup.key = find_key();
	return setup;
}

/* In a child, because slurm_init ends the process on any error. */
static void read_in_child(void *context, int out)
{
	(void)context;
	slurm_init(NULL);

	struct slurm_setup setup = config_current();

	file_write_all(out, &setup, sizeof(setup));
}

struct slurm_setup config_read(const struct state *state)
{
	struct slurm_setup setup = usual_setup;
	int64_t stored_ms;
	bool has_answered = child_ask(read_in_child, NULL, DEADLINE_MS, &setup, sizeof(setup));

	if (state && has_answered)
		probe_cache_store(state, &cache, &setup, sizeof(setup));
	else if (state)
		probe_cache_load(state, &cache, &setup, sizeof(setup), &stored_ms);
	return setup;
}

struct slurm_setup config_recent(const struct state *state)
{
	struct slurm_setup setup;
	int64_t stored_ms;

	if (probe_cache_load(state, &cache, &setup, sizeof(setup), &stored_ms) &&
	    clock_now_ms() - stored_ms < RECENT_MS)
		return setup;
	return config_read(state);
}
