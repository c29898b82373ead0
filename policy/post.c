#include "policy/post.h"

#include <stdlib.h>
#include <string.h>

#include "policy/recovery.h"
#include "policy/unchecked.h"
#include "util/array.h"

/* Slurm works a boot time out anew from each registration, which may have waited in a stalled controller. */
enum { SAME_BOOT_S = 60 };
/* Jobs come many a second, so they allow for a burst of posts: as long as a requeued job stays away. */
enum { OVERDUE_FOR_JOBS_S = 120 };
/* After that the node asks again, and so learns whether `watch` is still there. */
enum { ANSWER_HOLDS_S = 3600 };

static const char *const state_names[] = {[POST_ASKED] = "asked",
					  [POST_DRAINED] = "drained",
					  [POST_OVER_BUDGET] = "over-budget",
					  [POST_INVITED] = "invited"};

static bool read_jobs(const char *list, struct post *post)
{
	char item[16];
	int64_t id;

	while (text_next_item(&list, ',', item, sizeof(item))) {
		if (!text_to_number(item, 10, UINT32_MAX, &id))
			return false;
		post_add_job(post, (uint32_t)id);
	}
	return true;
}

/* A key that this build does not know is a later release's. */
static bool read_field(char *key, struct post *post)
{
	char *value = strchr(key, '=');
	int64_t *time = NULL;

	if (!value)
		return false;
	*value++ = '\0';
	if (text_equal(key, "jobs"))
		return read_jobs(value, post);
	if (text_equal(key, POSTED_PORT_KEY) &&
	    strlen(post->ports) + strlen(key) + strlen(value) + 2 < sizeof(post->ports))
		TEXT_APPEND(post->ports, "%s%s=%s", post->ports[0] ? " " : "", key, value);
	if (text_equal(key, "boot"))
		time = &post->boot_time;
	if (text_equal(key, "since"))
		time = &post->since;
	for (enum post_state state = POST_ASKED; state < COUNT_OF(state_names); state++) {
		if (text_equal(key, state_names[state])) {
			post->state = state;
			time = &post->state_time;
		}
	}
	return !time || text_to_number(value, 10, INT64_MAX / 4, time);
}

static bool read_fields(char *fields, struct post *post)
{
	const char *severity = strsep(&fields, " ");

	for (enum severity one = SEVERITY_UNKNOWN; one <= SEVERITY_FAIL; one++)
		if (text_equal(severity, severity_name(one)))
			post->severity = one;
	while (fields)
		if (!read_field(strsep(&fields, " "), post))
			return false;
	return post->severity && post->since;
}

static struct post unchecked_notice(const char *why)
{
	struct post post = {.kind = POST_THE_SITES, .says_unchecked = true};

	TEXT_COPY(post.reason, why);
	text_clean(post.reason);
	return post;
}

struct post post_parse(const char *comment, const struct slurm_node *node)
{
	struct post post = {.kind = POST_OURS};
	char copy[POST_BYTES], *open, *close;

	if (!comment || !comment[0])
		return (struct post){0};
	if (text_starts(comment, UNCHECKED_NOTICE))
		return unchecked_notice(comment + strlen(UNCHECKED_NOTICE));
	if (!TEXT_COPY(copy, comment) || !(open = strrchr(copy, '{')) || open == copy || open[-1] != ' ' ||
	    !(close = strchr(open, '}')) || close[1])
		return (struct post){.kind = POST_THE_SITES};
	open[-1] = *close = '\0';
	post.cause = reason_parse(text_clean(copy));
	if (!post.cause.is_ours || post.cause.has_admins_text || !TEXT_COPY(post.reason, copy) ||
	    !read_fields(open + 1, &post))
		return (struct post){.kind = POST_THE_SITES};
	post.is_outdated =
		node->is_powered_down || (node->boot_time && llabs(node->boot_time - post.boot_time) > SAME_BOOT_S);
	return post;
}

void post_format(const struct post *post, char comment[POST_BYTES])
{
	comment[0] = '\0';
	if (post->kind != POST_OURS)
		return;
	text_format(comment, POST_BYTES, "%s {%s boot=%lld since=%lld", post->reason, severity_name(post->severity),
		    (long long)post->boot_time, (long long)post->since);
	if (post->state != POST_TOLD)
		text_append(comment, POST_BYTES, " %s=%lld", state_names[post->state], (long long)post->state_time);
	for (size_t i = 0; i < post->job_count; i++)
		text_append(comment, POST_BYTES, "%s%u", i ? "," : " jobs=", post->jobs[i]);
	text_append(comment, POST_BYTES, "%s%s}", post->ports[0] ? " " : "", post->ports);
}

bool post_equal(const struct post *a, const struct post *b)
{
	return a->kind == b->kind && text_equal(a->reason, b->reason) && a->severity == b->severity &&
	       a->boot_time == b->boot_time && a->since == b->since && a->state == b->state &&
	       a->state_time == b->state_time && text_equal(a->ports, b->ports) && a->job_count == b->job_count &&
	       memcmp(a->jobs, b->jobs, a->job_count * sizeof(*a->jobs)) == 0;
}

/* After a clock was set back, nothing may stay young for ever. */
static int64_t age_s(const struct post *post, int64_t now)
{
	return llabs(now - post->state_time);
}

bool post_is_overdue(const struct post *post, const struct slurm_node *node, int64_t now)
{
	return post_is_live(post) && post->state == POST_ASKED && node_is_in_service(node) &&
	       age_s(post, now) >= POST_OVERDUE_S;
}

static bool is_between_nodes(const struct post *post)
{
	return post->cause.code != CODE_COUNT && (code_table[post->cause.code].traits & CODE_BETWEEN_NODES);
}

bool post_is_unseen_by_checks(const struct post *post)
{
	return post->cause.code == CODE_LINK_FLAP || is_between_nodes(post);
}

/* A check that sees only a part, or only one finding, leaves a list that already has its port. */
static void list_ports(struct post *post, const struct post_news *news, int64_t now)
{
	char ports[POSTED_PORTS_BYTES];
	struct posted_port listed;

	if (!news->fault_count || (!news->findings && posted_port_find(post->ports, news->faults->port, &listed)))
		return;
	posted_ports_format(news->faults, news->fault_count, post->ports, post->ports[0] ? now : post->since,
			    ports);
	if (!posted_ports_agree(ports, post->ports))
		TEXT_COPY(post->ports, ports);
}

static struct post with_fault(const struct post *old, const struct post_news *news, int64_t boot_time, int64_t now)
{
	struct post post = post_is_live(old) ? *old : (struct post){POST_OURS, .boot_time = boot_time};
	struct reason cause = reason_parse(news->reason);

	if (!post.since || cause.code != post.cause.code) {
		post.since = now;
		post.ports[0] = '\0';
	}
	list_ports(&post, news, now);
	post.cause = cause;
	post.severity = news->severity;
	TEXT_COPY(post.reason, news->reason);
	return post;
}

static bool tells_the_same(const struct post *post, const struct post_news *news)
{
	struct reason cause = reason_parse(news->reason);

	return post_is_live(post) && post->severity == news->severity && post->cause.code == cause.code &&
	       post->cause.is_from_policy_change == cause.is_from_policy_change &&
	       text_equal(post->cause.subject, cause.subject);
}

static bool is_shown_gone(const struct post *post, const struct post_news *news, int64_t now)
{
	bool awaits_drain = post_is_live(post) && post->state == POST_ASKED && age_s(post, now) < POST_FRESH_S;

	return news->findings && recovery_is_pass(news->findings, post->cause.code) &&
	       !(is_between_nodes(post) && news->knows_peer_fault) &&
	       !(post_is_unseen_by_checks(post) && awaits_drain);
}

struct post post_after_check(const struct post *old, const struct post_news *news, int64_t boot_time, int64_t now)
{
	if (old->kind == POST_THE_SITES)
		return *old;
	if (news->withdraws)
		return (struct post){0};
	if (!news->reason[0])
		return is_shown_gone(old, news, now) ? (struct post){0} : *old;

	/* A check that sees only a part must not undo each time what a whole one posts, nor that one a test's. */
	bool sees_less = !news->findings || (is_between_nodes(old) && news->knows_peer_fault);
	struct post post = *old;

	if (tells_the_same(old, news)) {
		list_ports(&post, news, now);
		if (!text_equal(post.ports, old->ports))
			TEXT_COPY(post.reason, news->reason);
		return post;
	}
	if (post_is_live(old) && sees_less && old->severity >= news->severity)
		return post;
	post = with_fault(old, news, boot_time, now);
	if (post.state != POST_ASKED || news->severity < SEVERITY_DRAIN) {
		post.state = POST_TOLD;
		post.state_time = 0;
	}
	return post;
}

enum post_outcome post_ask(struct post *post, const struct post_news *news, const struct slurm_node *node,
			   bool is_health_check, int64_t now)
{
	bool covers_news = post_is_live(post) && post->severity >= news->severity;

	if (post->kind == POST_THE_SITES)
		return POST_ACT_ALONE;
	if (post_is_overdue(post, node, now) && (is_health_check || age_s(post, now) >= OVERDUE_FOR_JOBS_S))
		return POST_ACT_ALONE;
	if (covers_news && post->state == POST_ASKED)
		return POST_AWAITS_WATCH;
	if (covers_news && post->state == POST_OVER_BUDGET && age_s(post, now) < ANSWER_HOLDS_S)
		return POST_HAS_NO_ROOM;
	*post = with_fault(post, news, node->boot_time, now);
	post->state = POST_ASKED;
	post->state_time = now;
	return POST_AWAITS_WATCH;
}

bool post_add_job(struct post *post, uint32_t id)
{
	for (size_t i = 0; i < post->job_count; i++)
		if (post->jobs[i] == id)
			return true;
	if (post->job_count == MOST_POSTED_JOBS)
		return false;
	post->jobs[post->job_count++] = id;
	return true;
}

void post_remove_job(struct post *post, uint32_t id)
{
	size_t kept = 0;

	for (size_t i = 0; i < post->job_count; i++)
		if (post->jobs[i] != id)
			post->jobs[kept++] = post->jobs[i];
	post->job_count = kept;
}
