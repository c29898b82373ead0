#include "policy/why/resolve.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

/* How well a port fits: on the sender's rail or not, and by a record of that time or a later one. */
enum { ON_RAIL = 1, OF_THAT_TIME = 2, GRADES = 4 };

struct known_port {
	const char *node, *label; /* the label is empty for the address by which Slurm knows the node */
	int lid;
	struct in6_addr gid, ip; /* zeros where not known */
	bool is_of_later;	 /* only a record from after the job says so */
};

/* IPv4 as IPv6 maps it, which is also how RoCE makes a GID of it. */
static struct in6_addr read_address(const char *text)
{
	struct in6_addr address = {0};
	char mapped[64];

	TEXT_FORMAT(mapped, "%s%s", strchr(text, ':') ? "" : "::ffff:", text);
	return inet_pton(AF_INET6, mapped, &address) == 1 ? address : in6addr_any;
}

static bool is_same_address(const struct in6_addr *a, const struct in6_addr *b)
{
	return IN6_ARE_ADDR_EQUAL(a, b) && !IN6_IS_ADDR_UNSPECIFIED(a);
}

static void add_port(struct resolver *resolver, struct known_port port)
{
	resolver->ports = memory_grow(resolver->ports, resolver->port_count, sizeof(port));
	resolver->ports[resolver->port_count++] = port;
}

static void add_node(struct resolver *resolver, const struct why_node *node, const struct job_start *start)
{
	const struct node_check *check = start		      ? node_as_job_found_it(node, resolver->of->job, start)
					 : node->earlier.time ? &node->earlier
							      : NULL;

	bool is_of_later = check && start && !check->began && check->time > job_start_end(start);

	for (size_t i = 0; check && i < check->port_count; i++) {
		const struct checked_port *port = &check->ports[i];
		/* A port that was down before the job has only its last LID, which may be another's by then. */
		bool has_lid = text_equal(port->state, "Active") || !start ||
			       (check->kind != CHECK_PROLOG && check->time > start->began);

		add_port(resolver,
			 (struct known_port){node->name, port->label, has_lid ? port->lid : 0,
					     read_address(port->gid), read_address(port->ip), is_of_later});
	}
	add_port(resolver, (struct known_port){node->name, "", .ip = read_address(node->address)});
}

static void read_layout(struct resolver *resolver, const struct slurm_row *layout)
{
	struct error ignored;
	struct hosts *hosts = hosts_parse(layout->nodes, &ignored);
	char name[LONGEST_NODE_NAME];

	resolver->rank_nodes = arena_new(&resolver->arena, hosts ? hosts_count(hosts) : 0, sizeof(const char *));
	while (hosts && hosts_shift(hosts, name, sizeof(name))) {
		const struct why_node *node = why_nodes_find(resolver->of->nodes, name);

		resolver->rank_nodes[resolver->rank_node_count++] = node ? node->name : NULL;
	}
	hosts_free(hosts);
}

/* Slurm's default: equal blocks of tasks, node after node. */
static const char *node_by_layout(const struct resolver *resolver, int task)
{
	size_t nodes = resolver->rank_node_count, tasks = nodes ? (size_t)resolver->of->job->layout->tasks : 0;

	return task >= 0 && (size_t)task < tasks && tasks % nodes == 0
		       ? resolver->rank_nodes[(size_t)task / (tasks / nodes)]
		       : NULL;
}

static bool logs_contradict_layout(const struct resolver *resolver)
{
	const struct log_verdict *logs = resolver->of->logs;

	for (size_t i = 0; i < logs->count; i++) {
		const struct log_end *end = &logs->evidence[i]->reporter;
		int number = end->task != NOT_KNOWN ? end->task : end->rank;
		const char *node = number != NOT_KNOWN ? resolve_host(resolver->of->nodes, end->host) : NULL;

		if (node && node != node_by_layout(resolver, number))
			return true;
	}
	return false;
}

void resolver_open(struct resolver *resolver, const struct why_case *of, const struct job_start *start)
{
	bool has_nodes = start && start->nodes.count;

	*resolver = (struct resolver){.of = of};
	for (size_t i = 0; i < (has_nodes ? start->nodes.count : of->nodes->count); i++) {
		const struct why_node *node =
			has_nodes ? why_nodes_find(of->nodes, start->nodes.items[i]) : of->nodes->items[i];

		if (node)
			add_node(resolver, node, start);
	}
	if (of->job->layout && start && start == &of->job->starts[of->job->start_count - 1])
		read_layout(resolver, of->job->layout);
	if (resolver->rank_node_count && logs_contradict_layout(resolver))
		resolver->rank_node_count = 0;
}

void resolver_close(struct resolver *resolver)
{
	free(resolver->ports);
	arena_free(&resolver->arena);
}

static bool is_same_host(const char *name, const char *short_name)
{
	size_t length = strcspn(name, ".");

	return length == strlen(short_name) && strncasecmp(name, short_name, length) == 0;
}

static const char *find_short_name(const struct why_nodes *nodes, const char *short_name)
{
	const struct why_node *found = why_nodes_find(nodes, short_name);
	size_t count = 0;

	if (found)
		return found->name;
	for (size_t i = 0; i < nodes->count; i++) {
		const struct why_node *node = nodes->items[i];

		if (is_same_host(node->name, short_name) || is_same_host(node->host_name, short_name) ||
		    is_same_host(node->address, short_name)) {
			found = node;
			count++;
		}
	}
	return count == 1 ? found->name : NULL;
}

const char *resolve_host(const struct why_nodes *nodes, const char *host)
{
	char name[LONGEST_NODE_NAME];

	if (!host[strspn(host, "0123456789.")] && !why_nodes_find(nodes, host))
		return NULL;
	TEXT_FORMAT(name, "%.*s", (int)strcspn(host, "."), host);

	const char *node = find_short_name(nodes, name);
	char *suffix = strrchr(name, '-');

	/* As in n3-ib0. With a digit first it would be another node, as gpu-2 is beside gpu. */
	if (node || !suffix || suffix == name || strchr("0123456789", suffix[1]))
		return node;
	*suffix = '\0';
	return find_short_name(nodes, name);
}

static bool is_same_device(const char *a, const char *b)
{
	return strcspn(a, ":") == strcspn(b, ":") && strncmp(a, b, strcspn(a, ":")) == 0;
}

bool place_may_be(const struct place *place, const char *node, const char *port)
{
	return place->node && text_equal(place->node, node) &&
	       (!place->port[0] || !port[0] ||
		(strchr(place->port, ':') && strchr(port, ':') ? text_equal(place->port, port)
							       : is_same_device(place->port, port)));
}

/* Each rail may be a subnet with LIDs of its own. Of several that fit, that on the sender's rail is meant. */
static struct place find_port(const struct resolver *resolver, int lid, const char *text,
			      const struct place *sender)
{
	struct in6_addr address = read_address(text);
	const struct known_port *found[GRADES] = {0};
	size_t count[GRADES] = {0}, best = 0;
	struct place place = {0};

	for (const struct known_port *at = resolver->ports; at < resolver->ports + resolver->port_count; at++) {
		if (!(lid > 0 && at->lid == lid) && !is_same_address(&address, &at->gid) &&
		    !is_same_address(&address, &at->ip))
			continue;

		bool is_on_rail = sender && sender->port[0] && is_same_device(sender->port, at->label);
		size_t grade = (size_t)is_on_rail * ON_RAIL + (size_t)!at->is_of_later * OF_THAT_TIME;

		if (!found[grade] || found[grade]->node != at->node || lid > 0)
			count[grade]++;
		if (!found[grade])
			found[grade] = at;
		best = MAX(best, grade);
	}
	if (count[best] == 1) {
		place.node = found[best]->node;
		TEXT_COPY(place.port, found[best]->label);
	}
	return place;
}

static const char *node_by_name_service(const struct why_case *of, const char *address)
{
	for (size_t i = 0; i < of->address_count; i++)
		if (text_equal(of->addresses[i].address, address))
			return resolve_host(of->nodes, of->addresses[i].host);
	return NULL;
}

/* Another line may name the same rank together with its host. */
static const char *node_by_other_line(const struct why_case *of, const struct log_end *end)
{
	for (size_t i = 0; i < 2 * of->logs->count; i++) {
		const struct log_evidence *line = of->logs->evidence[i / 2];
		const struct log_end *other = i % 2 ? &line->peer : &line->reporter;

		if (other->host[0] && ((end->rank != NOT_KNOWN && other->rank == end->rank) ||
				       (end->task != NOT_KNOWN && other->task == end->task))) {
			const char *node = resolve_host(of->nodes, other->host);

			return node ? node : other->host;
		}
	}
	return NULL;
}

/* Under torchrun, each of Slurm's tasks has several ranks. */
static void place_by_number(const struct resolver *resolver, const struct log_evidence *evidence,
			    const struct log_end *end, struct place *place)
{
	bool rank_is_task = !text_equal(evidence->library, "PyTorch") && !text_equal(evidence->library, "NCCL");
	const struct slurm_row *layout = resolver->of->job->layout;

	if ((end->rank == NOT_KNOWN && end->task == NOT_KNOWN) ||
	    (place->node = node_by_other_line(resolver->of, end)))
		return;
	place->node = node_by_layout(resolver, end->task == NOT_KNOWN && rank_is_task ? end->rank : end->task);
	place->is_guess = place->node && !(layout->is_step && (size_t)layout->tasks == resolver->rank_node_count);
}

static struct place resolve(const struct resolver *resolver, const struct log_evidence *evidence,
			    const struct log_end *end, const struct place *sender)
{
	struct place place = find_port(resolver, 0, end->gid, sender);

	if (!place.node && end->lid > 0)
		place = find_port(resolver, end->lid, "", sender);
	if (place.node)
		return place;
	place = find_port(resolver, 0, end->address, sender);
	/* NCCL's address is that of its side channel, which says nothing of the port that failed. */
	if (text_equal(evidence->library, "NCCL") || !sender)
		place.port[0] = '\0';
	if (end->device[0])
		TEXT_FORMAT(place.port, end->port > 0 ? "%s:%d" : "%s", end->device, end->port);
	if (!place.node)
		place.node = resolve_host(resolver->of->nodes, end->host);
	if (!place.node)
		place.node = node_by_name_service(resolver->of, end->address);
	if (!place.node && !end->host[0])
		place_by_number(resolver, evidence, end, &place);
	/* A container's name for itself. */
	if (!place.node && end->host[0] && (place.node = node_by_layout(resolver, end->task)))
		place.is_guess = true;
	return place;
}

struct place resolve_reporter(const struct resolver *resolver, const struct log_evidence *evidence)
{
	return resolve(resolver, evidence, &evidence->reporter, NULL);
}

struct place resolve_peer(const struct resolver *resolver, const struct log_evidence *evidence,
			  const struct place *reporter)
{
	return resolve(resolver, evidence, &evidence->peer, reporter);
}
