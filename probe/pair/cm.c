/* Connects an endpoint through rdma_cm. librdmacm is loaded only here, so that other sites need not have it. */
#include <errno.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <string.h>

#include "probe/link.h"
#include "probe/pair/endpoint.h"
#include "probe/pair/partner.h"
#include "probe/rc.h"
#include "util/library.h"

#define CM_FUNCTIONS(each)                                                                                         \
	each(rdma_create_event_channel) each(rdma_create_id) each(rdma_bind_addr) each(rdma_listen)                \
		each(rdma_resolve_addr) each(rdma_resolve_route) each(rdma_create_qp) each(rdma_connect)           \
			each(rdma_accept) each(rdma_get_cm_event) each(rdma_ack_cm_event) each(rdma_event_str)

struct cm {
	CM_FUNCTIONS(LIBRARY_MEMBER)
	struct endpoint *endpoint;
	struct rdma_event_channel *channel;
	struct rdma_cm_id *listener, *caller;
	int established;
};

struct connection_info {
	struct sockaddr_in6 address; /* or a sockaddr_in */
	struct remote_buffer buffer;
};

static const struct field info_fields[] = {
	WIRE_BYTES(struct connection_info, address), /* its layout is the kernel's */
	WIRE_NUMBER(struct connection_info, buffer.address, INT64_MIN, INT64_MAX),
	WIRE_NUMBER(struct connection_info, buffer.key, 0, UINT32_MAX),
	{0},
};

static bool load(struct cm *cm, struct error *error)
{
	void *library = dlopen("librdmacm.so.1", RTLD_NOW);

#define FIND(name) &&library_find(library, #name, &cm->name)
	return (library CM_FUNCTIONS(FIND)) || error_set(error, "%s", dlerror());
}

static bool start_listening(struct cm *cm, struct connection_info *own, struct error *error)
{
	const struct port_facts *port = cm->endpoint->plan->port;

	if (!netdev_address(port->link.netdev, false, &own->address) || own->address.sin6_family == AF_UNSPEC)
		return error_set(error, "%s has no IP address for rdma_cm", port->label);
	if (!(cm->channel = cm->rdma_create_event_channel()) ||
	    cm->rdma_create_id(cm->channel, &cm->listener, NULL, RDMA_PS_TCP) ||
	    cm->rdma_create_id(cm->channel, &cm->caller, NULL, RDMA_PS_TCP) ||
	    cm->rdma_bind_addr(cm->listener, (struct sockaddr *)&own->address) || cm->rdma_listen(cm->listener, 1))
		return error_set(error, "rdma_cm could not listen: %s", strerror(errno));
	if (!cm->listener->verbs ||
	    !text_equal(ibv_get_device_name(cm->listener->verbs->device), port->device.name))
		return error_set(error, "rdma_cm takes the address of %s to another device", port->label);
	memcpy(&own->address, rdma_get_local_addr(cm->listener), sizeof(own->address));
	return endpoint_register(cm->endpoint, cm->listener->verbs, &own->buffer, error);
}

static int add_queue_pair(struct cm *cm, struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr shape = rc_shape(cm->endpoint->cq, ENDPOINT_DEPTH);

	return cm->rdma_create_qp(id, cm->endpoint->pd, &shape);
}

/* Each end calls the other, since on iWARP the caller must be the first to send. */
static enum probe_outcome take_step(struct cm *cm, enum rdma_cm_event_type event, struct rdma_cm_id *id,
				    struct error *error)
{
	struct rdma_conn_param terms = {.responder_resources = 1, .initiator_depth = 1, .retry_count = 7};
	int failed = 0;

	switch (event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		failed = cm->rdma_resolve_route(id, (int)cm->endpoint->plan->timeout_ms);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		failed = add_queue_pair(cm, id) || cm->rdma_connect(id, &terms);
		break;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		failed = add_queue_pair(cm, id) || cm->rdma_accept(id, &terms);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		cm->established++;
		break;
	default:
		error_set(error, "no way to the other end (%s)", cm->rdma_event_str(event));
		return PROBE_FAILED;
	}
	if (failed)
		error_set(error, "rdma_cm, after %s: %s", cm->rdma_event_str(event), strerror(errno));
	return failed ? PROBE_INCONCLUSIVE : PROBE_PASSED;
}

enum probe_outcome endpoint_connect_through_cm(struct endpoint *endpoint, struct error *error)
{
	struct cm cm = {.endpoint = endpoint};
	struct connection_info own = {0}, other = {0};
	enum probe_outcome outcome = PROBE_PASSED;

	if (!load(&cm, error) || !start_listening(&cm, &own, error) ||
	    !partner_swap_fields(endpoint->plan->line, info_fields, &own, &other))
		return PROBE_INCONCLUSIVE;
	endpoint->remote = other.buffer;
	own.address.sin6_port = 0;
	if (cm.rdma_resolve_addr(cm.caller, (struct sockaddr *)&own.address, (struct sockaddr *)&other.address,
				 (int)endpoint->plan->timeout_ms)) {
		error_set(error, "no way to the other end (rdma_resolve_addr: %s)", strerror(errno));
		return error_is_ours(errno) ? PROBE_INCONCLUSIVE : PROBE_FAILED;
	}
	while (outcome == PROBE_PASSED && cm.established < 2) {
		struct pollfd watched = {.fd = cm.channel->fd, .events = POLLIN};
		struct rdma_cm_event *event;

		if (poll(&watched, 1, (int)(2 * endpoint->plan->timeout_ms)) <= 0 ||
		    cm.rdma_get_cm_event(cm.channel, &event)) {
			error_set(error, "no way to the other end (rdma_cm had no answer)");
			return PROBE_FAILED;
		}
		outcome = take_step(&cm, event->event, event->id, error);
		cm.rdma_ack_cm_event(event);
	}
	endpoint->outbound = cm.caller->qp;
	return outcome;
}
