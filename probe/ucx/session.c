#include "probe/ucx/session.h"

#include <stdlib.h>
#include <string.h>

#include "probe/poll_timer.h"
#include "util/array.h"
#include "util/library.h"

#define FIND(member) library_find(handle, "ucp_" #member, &ucx->api.member)

bool ucx_load(struct ucx *ucx, const char *library, struct error *error)
{
	/* Lazily and globally, as a program that links it would have it. */
	void *handle = dlopen(library, RTLD_LAZY | RTLD_GLOBAL);

	*ucx = (struct ucx){0};
	if (handle && FIND(init_version) && FIND(worker_create) && FIND(worker_query) && FIND(worker_progress) &&
	    FIND(ep_create) && FIND(ep_print_info) && FIND(tag_send_nb) && FIND(tag_recv_nb) &&
	    FIND(request_check_status) && FIND(request_free) &&
	    library_find(handle, "ucs_status_string", &ucx->api.status_string))
		return true;
	return error_set(error, "%s", dlerror());
}

static bool succeeded(struct ucx *ucx, const char *call, ucx_status status, struct error *error)
{
	return status == UCX_OK || error_set(error, "%s: %s", call, ucx->api.status_string(status));
}

bool ucx_start(struct ucx *ucx, size_t worker_count, struct error *error)
{
	static const struct ucx_params params = {.field_mask = UCX_FIELD_FEATURES, .features = UCX_FEATURE_TAG};
	static const struct ucx_worker_params defaults;

	if (!succeeded(ucx, "ucp_init",
		       ucx->api.init_version(UCX_API_MAJOR, UCX_API_MINOR, &params, NULL, &ucx->context), error))
		return false;
	for (; ucx->worker_count < worker_count; ucx->worker_count++)
		if (!succeeded(ucx, "ucp_worker_create",
			       ucx->api.worker_create(ucx->context, &defaults, &ucx->workers[ucx->worker_count]),
			       error))
			return false;
	return true;
}

bool ucx_network_address(struct ucx *ucx, void *worker, void **address, size_t *size, struct error *error)
{
	struct ucx_worker_attributes attributes = {.field_mask = UCX_FIELD_ADDRESS | UCX_FIELD_ADDRESS_FLAGS,
						   .address_flags = UCX_ADDRESS_NET_ONLY};

	if (!succeeded(ucx, "ucp_worker_query", ucx->api.worker_query(worker, &attributes), error))
		return false;
	*address = attributes.address;
	*size = attributes.address_length;
	return true;
}

/* A lane reads "lane[0]:  3:rc_verbs/mlx5_0:1.0 md[3] ...", or before UCX 1.9 without the ".0". */
static enum probe_outcome find_lane(struct ucx *ucx, void *endpoint, const char *port)
{
	char *info = NULL, *rest, device[96];
	size_t size = 0;
	FILE *stream = open_memstream(&info, &size);
	bool has_lanes = false, found = false;

	if (!stream)
		return PROBE_INCONCLUSIVE;
	ucx->api.ep_print_info(endpoint, stream);
	fclose(stream);
	TEXT_FORMAT(device, "/%s", port);
	for (char *line = strtok_r(info, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		const char *lane = strstr(line, "lane["), *at = lane ? strstr(lane, device) : NULL;

		has_lanes |= lane != NULL;
		found |= at && strchr(". ", at[strlen(device)]);
	}
	free(info);
	return found ? PROBE_PASSED : has_lanes ? PROBE_FAILED : PROBE_INCONCLUSIVE;
}

enum probe_outcome ucx_connect(struct ucx *ucx, void *worker, const void *address, const char *port,
			       void **endpoint, struct error *error)
{
	struct ucx_endpoint_params params = {.field_mask = UCX_FIELD_REMOTE_ADDRESS, .address = address};

	if (!succeeded(ucx, "ucp_ep_create", ucx->api.ep_create(worker, &params, endpoint), error))
		return PROBE_FAILED;

	enum probe_outcome outcome = find_lane(ucx, *endpoint, port);

	if (outcome != PROBE_PASSED)
		error_set(error, "%s on %s",
			  outcome == PROBE_FAILED ? "no RDMA lane" : "could not tell whether UCX has a lane", port);
	return outcome;
}

static void on_sent(void *request, ucx_status status)
{
	(void)request;
	(void)status;
}

static void on_received(void *request, ucx_status status, void *info)
{
	(void)info;
	on_sent(request, status);
}

/* A call returns NULL if it is done, a small negative number if it failed, or else a request. */
static ucx_status status_of(struct ucx *ucx, void *request)
{
	if ((uintptr_t)request >= (uintptr_t)UCX_LAST_ERROR || !request)
		return (ucx_status)(intptr_t)request;
	return ucx->api.request_check_status(request);
}

bool ucx_exchange(struct ucx *ucx, const struct ucx_exchange *exchange, struct error *error)
{
	size_t bytes = exchange->bytes;
	void *requests[] = {
		ucx->api.tag_recv_nb(exchange->receiver, exchange->in, bytes, UCX_BYTES, bytes, UINT64_MAX,
				     on_received),
		ucx->api.tag_send_nb(exchange->endpoint, exchange->out, bytes, UCX_BYTES, bytes, on_sent),
	};
	struct poll_timer timer = poll_timer_start(exchange->timeout_ms);

	for (bool is_pending = true; is_pending;) {
		unsigned events = 0;

		is_pending = false;
		for (size_t i = 0; i < ucx->worker_count; i++)
			events += ucx->api.worker_progress(ucx->workers[i]);
		for (size_t i = 0; i < COUNT_OF(requests); i++) {
			ucx_status status = status_of(ucx, requests[i]);

			if (status < UCX_OK)
				return error_set(error, "a message of %zu bytes: %s", bytes,
						 ucx->api.status_string(status));
			is_pending |= status == UCX_IN_PROGRESS;
		}
		if (is_pending && !events && !poll_timer_remains(&timer))
			return error_set(error, "a message of %zu bytes saw no completion", bytes);
	}
	for (size_t i = 0; i < COUNT_OF(requests); i++)
		if (requests[i])
			ucx->api.request_free(requests[i]);
	return true;
}
