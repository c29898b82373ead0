#include "controller/post.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "controller/call.h"
#include "controller/config.h"
#include "controller/nodes.h"
#include "record/probe_cache.h"
#include "record/resumes.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { ASK_MS = 15000, UPDATE_MS = 3000, LEAST_MS = 200, TRY_AGAIN_AFTER_MS = 60000 };

bool posted_node_load(const char *name, struct posted_node *node)
{
	node_info_msg_t *message = node_load_info(name);
	bool is_loaded = message && message->record_count == 1;

	if (is_loaded) {
		node->slurm = node_from_slurm(message->node_array);
		node->post = post_parse(message->node_array->comment, &node->slurm);
	}
	slurm_free_node_info_msg(message);
	return is_loaded && !node->slurm.is_future;
}

bool posted_node_write(const struct posted_node *old, const struct posted_node *new)
{
	char comment[POST_BYTES];
	update_node_msg_t message;
	const char *action = "post on";

	slurm_init_update_node_msg(&message);
	message.node_names = (char *)old->slurm.name;
	post_format(&new->post, comment);
	if (old->post.kind != POST_THE_SITES && !post_equal(&old->post, &new->post))
		message.comment = comment;
	if (new->slurm.is_drained && !old->slurm.is_drained) {
		action = "drain";
		message.node_state = NODE_STATE_DRAIN;
		message.reason = (char *)new->slurm.reason;
	} else if (old->slurm.is_drained && !new->slurm.is_drained) {
		action = "resume";
		message.node_state = old->slurm.is_down ? NODE_RESUME : NODE_STATE_UNDRAIN;
	} else if (!message.comment) {
		return true;
	}
	return call_succeeded(slurm_update_node(&message), "%s node %s", action, old->slurm.name);
}

struct memory {
	struct post post;
	bool is_in_doubt; /* the last call failed, and may or may not have been carried out */
};

static const struct probe_cache cache = {"post", "written", 0};

static void remember(const struct actor *actor, const struct post *post, bool is_in_doubt)
{
	probe_cache_store(actor->state, &cache, &(struct memory){*post, is_in_doubt}, sizeof(struct memory));
}

/* What another release has left can't be read here, but shows that Slurm may have a post. */
static struct memory recall(const struct state *state, int64_t *stored_ms)
{
	struct memory memory = {0};
	char path[PATH_MAX];

	if (probe_cache_load(state, &cache, &memory, sizeof(memory), stored_ms) || state->access != STATE_WRITE)
		return memory;
	state_path(state, cache.subject, cache.kind, path);
	*stored_ms = -TRY_AGAIN_AFTER_MS;
	return (struct memory){.is_in_doubt = access(path, F_OK) == 0};
}

/* The checks of one node take turns. Returns a descriptor to close, or -1. */
static int lock_own_post(const struct state *state)
{
	char path[PATH_MAX];

	state_path(state, "post", "lock", path);

	int fd = state->access == STATE_WRITE ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;

	if (fd >= 0)
		flock(fd, LOCK_EX);
	return fd;
}

static enum drain_state ask_for_drain(const struct actor *actor, const struct drain *drain, uint32_t kept_away,
				      bool *has_named_job)
{
	bool is_own = text_equal(drain->node, actor->job->node);
	struct post_news news = {.severity = drain->severity, .faults = drain->finding, .fault_count = 1};
	struct posted_node old, new;

	*has_named_job = false;
	TEXT_COPY(news.reason, drain->reason);
	if (!posted_node_load(drain->node, &old))
		return DRAIN_UNREACHABLE;
	if (node_drain_obstacle(&old.slurm) != DRAIN_PROVISIONAL)
		return node_drain_obstacle(&old.slurm);
	new = old;

	enum post_outcome outcome = post_ask(&new.post, &news, &old.slurm, actor->job->id == 0, time(NULL));

	if (outcome == POST_ACT_ALONE)
		return DRAIN_PROVISIONAL;

	bool names_job = kept_away && post_add_job(&new.post, kept_away);
	bool is_written = posted_node_write(&old, &new);

	if (is_own)
		remember(actor, &new.post, !is_written);
	*has_named_job = names_job && is_written;
	if (outcome == POST_HAS_NO_ROOM)
		return DRAIN_OVER_BUDGET;
	return is_written ? DRAIN_LEFT_TO_WATCH : DRAIN_UNREACHABLE;
}

enum drain_state post_ask_for_drain(const struct actor *actor, const struct drain *drain, uint32_t kept_away,
				    bool *has_named_job)
{
	int lock = text_equal(drain->node, actor->job->node) ? lock_own_post(actor->state) : -1;
	enum drain_state state = ask_for_drain(actor, drain, kept_away, has_named_job);

	if (lock >= 0)
		close(lock);
	return state;
}

static void load_in_child(void *name, int out)
{
	struct posted_node node;

	slurm_init(NULL);
	if (posted_node_load(name, &node))
		file_write_all(out, &node, sizeof(node));
}

bool posted_node_ask(const char *name, struct posted_node *node)
{
	return child_ask(load_in_child, name, ASK_MS, node, sizeof(*node));
}

struct post_news post_news_of(const struct actor *actor, const struct finding *finding)
{
	struct post_news news = {.severity = finding->severity};
	struct resumes resumes = resumes_load(actor->state);
	struct slurm_setup setup = config_recent(actor->state);

	reason_format(finding, actor->job->id, setup.jobs_are_private || !setup.is_known, news.reason,
		      sizeof(news.reason));
	reason_add_resumes(news.reason, &resumes, time(NULL));
	return news;
}

struct update {
	const struct actor *actor;
	const struct post_news *news;
};

static void update_in_child(void *context, int out)
{
	const struct update *update = context;
	struct posted_node old, new;

	(void)out;
	slurm_init(NULL);
	lock_own_post(update->actor->state);
	if (!posted_node_load(update->actor->job->node, &old))
		return;
	new = old;
	new.post = post_after_check(&old.post, update->news, old.slurm.boot_time, time(NULL));
	if (posted_node_write(&old, &new))
		remember(update->actor, &new.post, false);
}

void post_update(const struct actor *actor, const struct post_news *news, const struct post *seen, int64_t end_ms)
{
	int64_t stored_ms = 0;
	struct memory memory = recall(actor->state, &stored_ms);

	if (seen && (memory.is_in_doubt || !post_equal(seen, &memory.post)))
		remember(actor, seen, false);
	if (seen)
		memory = (struct memory){*seen, false};

	struct post next = post_after_check(&memory.post, news, memory.post.boot_time, time(NULL));

	/* Without a memory each job would ask, so the health check alone posts then. */
	if (memory.is_in_doubt ? clock_now_ms() - stored_ms < TRY_AGAIN_AFTER_MS
			       : post_equal(&next, &memory.post) || (!seen && actor->state->access != STATE_WRITE))
		return;
	remember(actor, &memory.post, true);
	child_ask(update_in_child, &(struct update){actor, news},
		  MAX(MIN(UPDATE_MS, end_ms - clock_now_ms()), LEAST_MS), NULL, 0);
}
