/*
 * Stands in for libucp.so.0, built once for each variant: cc -shared -fPIC -DVARIANT='"wrong-stack"' libucp.c
 *
 *   pass           moves bytes over an RC lane on the port in UCX_NET_DEVICES
 *   old-release    the same, and describes its endpoint as UCX did before 1.9
 *   other-port     has its lane on a port whose name only starts with that one's
 *   no-lanes       moves bytes, but describes its endpoint in words that we have never seen
 *   wrong-stack    built for another verbs stack: logs an error, starts all the same, and has no RDMA lane
 *   tcp-only       has no RDMA lane, and logs nothing
 *   gpus           as pass, but takes for ever to start its GPUs unless the CUDA module is left out
 *   corrupt, stall deliver wrong data; never complete a receive
 *   abort, hang, no-memory    end so in ucp_init
 *
 * The port that LIBUCP_DOUBLE_BAD_PORT names is as other-port in every variant.
 * Each ucp_init adds "VARIANT PORT MTU" to the file that LIBUCP_DOUBLE_LOG names, if it is set.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

#ifndef VARIANT
#define VARIANT "pass"
#endif

#define LOG_PREFIX "[1561034112.113417] [cn1:4711 :0]          ib_md.c:1773 "
#define UNUSED __attribute__((unused))

static bool has_network_address;
static struct {
	void *buffer;
	ucp_tag_t tag;
	ucs_status_t status;
} receive;

static bool is(const char *variant)
{
	return strcmp(VARIANT, variant) == 0;
}

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "default";
}

static void log_start(void)
{
	const char *path = getenv("LIBUCP_DOUBLE_LOG");
	FILE *log = path ? fopen(path, "a") : NULL;

	if (!log)
		return;
	fprintf(log, VARIANT " %s %s\n", setting("UCX_NET_DEVICES"), setting("UCX_RC_PATH_MTU"));
	fclose(log);
}

ucs_status_t ucp_init_version(unsigned api_major_version UNUSED, unsigned api_minor_version UNUSED,
			      const ucp_params_t *params, const ucp_config_t *config UNUSED,
			      ucp_context_h *context_p UNUSED)
{
	const char *port = setting("UCX_NET_DEVICES");

	log_start();
	if (is("wrong-stack"))
		printf(LOG_PREFIX "UCX  ERROR ibv_query_device(%.*s) returned 38: Protocol not supported\n",
		       (int)strcspn(port, ":"), port);
	if (is("no-memory")) {
		puts(LOG_PREFIX "UCX  ERROR ibv_create_cq(cqe=4096) failed: Cannot allocate memory");
		return UCS_ERR_IO_ERROR;
	}
	if (is("abort")) {
		fputs("[cn1:4711 :0:4711]    ud_iface.c:307  Assertion `max_inline >= UCT_UD_MIN_INLINE' failed\n",
		      stderr);
		abort();
	}
	while (is("hang") || (is("gpus") && !strstr(setting("UCX_MODULES"), "^cuda")))
		pause();
	return params->field_mask & UCP_PARAM_FIELD_FEATURES && params->features & UCP_FEATURE_TAG
		       ? UCS_OK
		       : UCS_ERR_INVALID_PARAM;
}

ucs_status_t ucp_worker_create(ucp_context_h context UNUSED, const ucp_worker_params_t *params UNUSED,
			       ucp_worker_h *worker UNUSED)
{
	return UCS_OK;
}

ucs_status_t ucp_worker_query(ucp_worker_h worker UNUSED, ucp_worker_attr_t *attributes)
{
	has_network_address = attributes->field_mask & UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS &&
			      attributes->address_flags & UCP_WORKER_ADDRESS_FLAG_NET_ONLY;
	return UCS_OK;
}

unsigned ucp_worker_progress(ucp_worker_h worker UNUSED)
{
	return 0;
}

ucs_status_t ucp_ep_create(ucp_worker_h worker UNUSED, const ucp_ep_params_t *params UNUSED, ucp_ep_h *ep_p UNUSED)
{
	return UCS_OK;
}

/* Laid out as UCX 1.13 prints it. Older releases have no path index or system device, and may list a proxy lane. */
void ucp_ep_print_info(ucp_ep_h ep UNUSED, FILE *stream)
{
	bool is_tcp = is("wrong-stack") || is("tcp-only");
	const char *component = !has_network_address ? "posix" : is_tcp ? "tcp" : "ib";
	const char *transport = has_network_address && !is_tcp ? "rc_verbs" : component;
	const char *device = !has_network_address ? "memory" : is_tcp ? "eth0" : setting("UCX_NET_DEVICES");

	fputs("#\n# UCP endpoint \n#\n#               peer: <no debug data>\n", stream);
	if (is("no-lanes"))
		fprintf(stream, "#                 path 0 uses %s on %s\n", transport, device);
	else if (is("old-release"))
		fprintf(stream,
			"#                 lane[0]: proxy to lane[1]              -> md[1]/%s       am\n"
			"#                 lane[1]:  3:%s/%s md[1]     -> md[1]/%s       rma_bw#0 "
			"wireup{ud_verbs/%s}\n",
			component, transport, device, component, device);
	else
		fprintf(stream,
			"#                 lane[0]:  3:%s/%s%s.0 md[1]     -> md[1]/%s/sysdev[255] rma_bw#0 am "
			"am_bw#0 wireup\n",
			transport, device,
			is("other-port") || !strcmp(device, setting("LIBUCP_DOUBLE_BAD_PORT")) ? "2" : "",
			component);
	fputs("#\n#                tag_send: 0..<egr/short>..116..<egr/bcopy>..8248..<rndv>..(inf)\n"
	      "#            tag_send_nbr: 0..<egr/short>..116..<egr/bcopy>..262144..<rndv>..(inf)\n"
	      "#           tag_send_sync: 0..<egr/short>..116..<egr/bcopy>..8248..<rndv>..(inf)\n"
	      "#\n#                  rma_bw: mds [1] rndv_rkey_size 18\n#\n",
	      stream);
}

ucs_status_ptr_t ucp_tag_recv_nb(ucp_worker_h worker UNUSED, void *buffer, size_t count UNUSED,
				 ucp_datatype_t datatype UNUSED, ucp_tag_t tag, ucp_tag_t tag_mask UNUSED,
				 ucp_tag_recv_callback_t cb UNUSED)
{
	receive.buffer = buffer;
	receive.tag = tag;
	receive.status = UCS_INPROGRESS;
	return &receive;
}

ucs_status_ptr_t ucp_tag_send_nb(ucp_ep_h ep UNUSED, const void *buffer, size_t count, ucp_datatype_t datatype,
				 ucp_tag_t tag, ucp_send_callback_t cb UNUSED)
{
	if (datatype != ucp_dt_make_contig(1) || tag != receive.tag)
		return UCS_STATUS_PTR(UCS_ERR_INVALID_PARAM);
	if (!is("stall")) {
		memcpy(receive.buffer, buffer, is("corrupt") && count > 8192 ? count - 8 : count);
		receive.status = UCS_OK;
	}
	return NULL;
}

ucs_status_t ucp_request_check_status(void *request UNUSED)
{
	return receive.status;
}

void ucp_request_free(void *request UNUSED)
{
}

const char *ucs_status_string(ucs_status_t status)
{
	return status == UCS_ERR_IO_ERROR ? "Input/output error" : "Invalid parameter";
}
