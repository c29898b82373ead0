#include "peer/address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "controller/node_address.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

/* For a better answer, once there is one. */
enum { REFINE_S = 1 };

enum { BELIEVED_MS = 10 * 60 * 1000 };

struct addresses address_resolve(const char *host)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
	struct addresses addresses = {0};

	if (getaddrinfo(host, NULL, &hints, &found) != 0)
		return addresses;
	for (const struct addrinfo *at = found; at && addresses.count < MOST_ADDRESSES; at = at->ai_next)
		memcpy(&addresses.items[addresses.count++], at->ai_addr, at->ai_addrlen);
	freeaddrinfo(found);
	return addresses;
}

/* Both families keep the port in the same place. */
void address_set_port(struct sockaddr_storage *address, int port)
{
	((struct sockaddr_in *)address)->sin_port = htons((uint16_t)port);
}

static bool is_for_other_machines(const struct sockaddr_storage *address)
{
	const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;

	if (address->ss_family == AF_INET)
		return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT !=
		       IN_LOOPBACKNET;
	return address->ss_family == AF_INET6 && !IN6_IS_ADDR_LOOPBACK(six) && !IN6_IS_ADDR_LINKLOCAL(six);
}

struct sockaddr_storage address_choose_own(const struct addresses *named, const struct sockaddr_storage *outgoing)
{
	const struct sockaddr_storage *chosen = NULL;

	for (const struct sockaddr_storage *at = named->items; at < named->items + named->count; at++)
		if (is_for_other_machines(at) && (!chosen || memcmp(at, outgoing, sizeof(*at)) == 0))
			chosen = at;
	return chosen ? *chosen : is_for_other_machines(outgoing) ? *outgoing : named->items[0];
}

/* Connecting a datagram socket chooses a route, and sends nothing. */
static struct sockaddr_storage outgoing_to(struct addresses other)
{
	struct sockaddr_storage own = {0};
	int fd = other.count ? socket(other.items[0].ss_family, SOCK_DGRAM, 0) : -1;

	if (fd < 0)
		return own;
	address_set_port(&other.items[0], 1);
	if (connect(fd, (struct sockaddr *)&other.items[0], sizeof(other.items[0])) == 0)
		getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof(own)});
	close(fd);
	address_set_port(&own, 0);
	return own;
}

struct search {
	const struct session *session;
	size_t node_id;
	bool asks_slurm, prefers_controller;
};

static struct addresses look_up(const struct search *search, size_t node_id, bool asks_controller)
{
	const char *name = search->session->members[node_id].name;
	char address[LONGEST_NODE_NAME];

	if (asks_controller)
		return node_address_from_controller(name, address, sizeof(address)) ? address_resolve(address)
										    : (struct addresses){0};
	return address_resolve(
		search->asks_slurm && node_address_in_config(name, address, sizeof(address)) ? address : name);
}

static void answer(const struct search *search, struct addresses found, bool asks_controller, int out)
{
	const struct session *session = search->session;
	bool is_own = session->own == search->node_id;

	if (!found.count)
		return;
	if (is_own && (found.count > 1 || !is_for_other_machines(&found.items[0]))) {
		size_t next = (search->node_id + 1) % session->node_count;
		struct sockaddr_storage outgoing = outgoing_to(look_up(search, next, asks_controller));

		found = (struct addresses){{address_choose_own(&found, &outgoing)}, 1};
	}
	file_write_all(out, &found, sizeof(found));
	signal(SIGALRM, SIG_DFL);
	alarm(REFINE_S);
}

/* slurmctld knows best. But it may be stalled, and a user's calls from all nodes at once would meet its rate limit.
 */
static void search_in_child(void *context, int out)
{
	const struct search *search = context;
	struct addresses found = look_up(search, search->node_id, false);

	answer(search, found, false, out);
	if (search->asks_slurm && (search->prefers_controller || !found.count))
		answer(search, look_up(search, search->node_id, true), true, out);
}

static struct addresses search_until(struct search search, int64_t deadline_ms)
{
	struct addresses found = {0};

	child_ask(search_in_child, &search, deadline_ms - clock_now_ms(), &found, sizeof(found));
	return found;
}

struct addresses address_of_first(const struct session *session, bool asks_slurm, int64_t deadline_ms)
{
	return search_until((struct search){session, session->first, asks_slurm, geteuid() == 0}, deadline_ms);
}

struct addresses address_recall(const struct session *session, const struct state *state, size_t node_id,
				int64_t deadline_ms)
{
	const char *node = session->members[node_id].name;
	struct node_address known = {0};
	struct addresses found = {0};

	if (!node_address_load(state, node, &known) || known.is_doubted)
		found = search_until((struct search){session, node_id, true, known.is_doubted}, deadline_ms);
	if (found.count) {
		known = (struct node_address){
			.count = found.count, .found_ms = clock_now_ms(), .is_from_controller = known.is_doubted};
		for (size_t i = 0; i < found.count; i++)
			memcpy(&known.items[i], &found.items[i], sizeof(known.items[i]));
		node_address_store(state, node, &known);
	}
	for (found.count = 0; found.count < known.count; found.count++)
		memcpy(&found.items[found.count], &known.items[found.count], sizeof(known.items[0]));
	return found;
}

void address_doubt(const struct session *session, const struct state *state, size_t node_id)
{
	const char *node = session->members[node_id].name;
	struct node_address known;

	if (!node_address_load(state, node, &known) ||
	    (known.is_from_controller && clock_now_ms() - known.found_ms < BELIEVED_MS))
		return;
	known.is_doubted = true;
	node_address_store(state, node, &known);
}
