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
	bool asks_slurm;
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
	bool is_own = session->own == session->first;

	if (!found.count)
		return;
	if (is_own && (found.count > 1 || !is_for_other_machines(&found.items[0]))) {
		size_t next = (session->first + 1) % session->node_count;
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
	struct addresses found = look_up(search, search->session->first, false);

	answer(search, found, false, out);
	if (search->asks_slurm && (geteuid() == 0 || !found.count))
		answer(search, look_up(search, search->session->first, true), true, out);
}

struct addresses address_of_first(const struct session *session, bool asks_slurm, int64_t deadline_ms)
{
	struct addresses found = {0};

	child_ask(search_in_child, &(struct search){session, asks_slurm}, deadline_ms - clock_now_ms(), &found,
		  sizeof(found));
	return found;
}
