/* The double's device, and the resources that are not queue pairs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/doubles/verbs_objects.h"
#include "util/memory.h"
#include "util/text.h"

#undef ibv_query_port
#undef ibv_reg_mr

struct verbs_double *verbs;

void verbs_reset(uint8_t link_layer)
{
	bool is_roce = link_layer == IBV_LINK_LAYER_ETHERNET;

	if (!verbs)
		verbs = mmap(NULL, sizeof(*verbs), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (verbs == MAP_FAILED)
		abort();
	*verbs = (struct verbs_double){
		.has_provider = true,
		.has_rc = true,
		.transport = IBV_TRANSPORT_IB,
		.device_count = 1,
		.port_number = 1,
		.port_count = 1,
		.port = {.state = IBV_PORT_ACTIVE,
			 .max_mtu = IBV_MTU_4096,
			 .active_mtu = is_roce ? IBV_MTU_1024 : IBV_MTU_4096,
			 .max_msg_sz = 1 << 30,
			 .lid = is_roce ? 0 : 0x3a4,
			 .link_layer = link_layer},
		.pkeys = {0xffff},
	};
	verbs->gids[is_roce ? 3 : 0] = (union ibv_gid){.raw = {[10] = 0xff, 0xff, 10, 20, 0, 7}};
}

bool verbs_has_port(uint8_t number)
{
	return number >= verbs->port_number && number < verbs->port_number + verbs->port_count;
}

bool verbs_call_fails(const char *call)
{
	if (verbs->on_call)
		verbs->on_call(call);
	while (verbs->hanging_call && text_equal(verbs->hanging_call, call))
		pause();
	if (!verbs->failing_call || !text_equal(verbs->failing_call, call))
		return false;
	errno = verbs->failing_errno;
	return true;
}

int verbs_refuse(const char *why)
{
	if (!verbs->refusal)
		verbs->refusal = why;
	return errno = EINVAL;
}

void *verbs_object_new(const char *call, size_t size)
{
	if (verbs_call_fails(call))
		return NULL;
	verbs->live_objects++;
	return memory_new(1, size);
}

int verbs_object_free(const char *call, void *object)
{
	if (verbs->on_call)
		verbs->on_call(call);
	verbs->live_objects--;
	free(object);
	return 0;
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
	static struct ibv_device devices[VERBS_MOST_DEVICES];
	struct ibv_device **list =
		verbs_object_new(__func__, (VERBS_MOST_DEVICES + 1) * sizeof(struct ibv_device *));
	int count = verbs->has_provider ? verbs->device_count : 0;

	for (int i = 0; list && i < count; i++) {
		TEXT_FORMAT(devices[i].name, "mlx5_%d", i);
		devices[i].transport_type = verbs->transport;
		list[i] = &devices[i];
	}
	if (num_devices)
		*num_devices = count;
	return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
	verbs_object_free(__func__, list);
}

const char *ibv_get_device_name(struct ibv_device *device)
{
	return device->name;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = verbs_object_new(__func__, sizeof(*context));

	verbs->opens++;
	if (context)
		*context = (struct ibv_context){.device = device,
						.ops = {.post_send = verbs_post_send,
							.post_recv = verbs_post_recv,
							.poll_cq = verbs_poll_cq}};
	return context;
}

int ibv_close_device(struct ibv_context *context)
{
	return verbs_object_free(__func__, context);
}

int ibv_query_port(struct ibv_context *context, uint8_t port_num, struct _compat_ibv_port_attr *port_attr)
{
	(void)context;
	if (verbs_call_fails(__func__))
		return errno;
	if (!verbs_has_port(port_num))
		return verbs_refuse("no such port");
	memcpy(port_attr, &verbs->port, sizeof(verbs->port));
	return 0;
}

/* Unlike its neighbours, it fails with -1. */
int ibv_query_gid(struct ibv_context *context, uint8_t port_num, int index, union ibv_gid *gid)
{
	(void)context;
	if (verbs_call_fails(__func__))
		return -1;
	if (!verbs_has_port(port_num) || index < 0 || index >= VERBS_TABLE_SIZE) {
		verbs_refuse("no such GID slot");
		return -1;
	}
	*gid = verbs->gids[index];
	return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = verbs_object_new(__func__, sizeof(struct double_pd));

	if (pd)
		pd->context = context;
	return pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
	const struct double_pd *own = (struct double_pd *)pd;

	return own->users || own->regions ? verbs_refuse("the protection domain is in use")
					  : verbs_object_free(__func__, pd);
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, unsigned int access)
{
	static _Thread_local uint32_t last_key;
	struct double_pd *domain = (struct double_pd *)pd;

	if (iova != (uintptr_t)addr || ((access & IBV_ACCESS_REMOTE_WRITE) && !(access & IBV_ACCESS_LOCAL_WRITE))) {
		verbs_refuse("remote write without local write, or an offset address");
		return NULL;
	}
	if (verbs->efa.is_present &&
	    (access & ~(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_OPTIONAL_RANGE | verbs->efa.remote_access))) {
		verbs_refuse("access that this EFA device lacks");
		return NULL;
	}

	struct double_mr *region = verbs_object_new("ibv_reg_mr", sizeof(*region));

	if (!region)
		return NULL;
	verbs->last_access = access;
	/* The two keys differ, as on some cards, so that a mix-up shows. */
	last_key += 2;
	*region = (struct double_mr){
		{pd->context, pd, addr, length, 0, last_key, last_key + 1}, access, domain->regions};
	domain->regions = region;
	return &region->mr;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr, (unsigned)access);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	struct double_mr **link = &((struct double_pd *)mr->pd)->regions;

	while (&(*link)->mr != mr)
		link = &(*link)->next;
	*link = (*link)->next;
	return verbs_object_free(__func__, mr);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
			     struct ibv_comp_channel *channel, int comp_vector)
{
	if (cqe < 1 || comp_vector != 0) {
		verbs_refuse("a completion queue's size or vector");
		return NULL;
	}

	struct ibv_cq *cq =
		verbs_object_new(__func__, sizeof(struct double_cq) + (size_t)cqe * sizeof(struct ibv_wc));

	if (cq)
		*cq = (struct ibv_cq){.context = context, .channel = channel, .cq_context = cq_context, .cqe = cqe};
	return cq;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	return ((struct double_cq *)cq)->users ? verbs_refuse("the completion queue is in use")
					       : verbs_object_free(__func__, cq);
}

const char *ibv_wc_status_str(enum ibv_wc_status status)
{
	return status == IBV_WC_RETRY_EXC_ERR ? "transport retry counter exceeded" : "another error";
}
