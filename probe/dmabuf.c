#include "probe/dmabuf.h"

#include <errno.h>

#include "probe/rc.h"
#include "util/library.h"

/* As NCCL and UCX ask: only a stack that has dma-buf gets as far as looking at the descriptor. */
static enum dmabuf_support register_nothing(struct ibv_pd *pd)
{
	struct ibv_mr *(*reg_dmabuf_mr)(struct ibv_pd *, uint64_t, size_t, uint64_t, int, int);

	/* It came with rdma-core 34. */
	if (!library_find(RTLD_DEFAULT, "ibv_reg_dmabuf_mr", &reg_dmabuf_mr))
		return DMABUF_NO;
	errno = 0;
	reg_dmabuf_mr(pd, 0, 0, 0, -1, 0);
	if (errno == EBADF)
		return DMABUF_YES;
	return errno == EOPNOTSUPP || errno == EPROTONOSUPPORT ? DMABUF_NO : DMABUF_UNKNOWN;
}

enum dmabuf_support dmabuf_ask(const char *device)
{
	struct probe_result why;
	struct ibv_context *context = rc_open(device, &why);

	if (!context)
		return DMABUF_NOT_ASKED;

	struct ibv_pd *pd = ibv_alloc_pd(context);
	enum dmabuf_support answer = pd ? register_nothing(pd) : DMABUF_UNKNOWN;

	if (pd)
		ibv_dealloc_pd(pd);
	ibv_close_device(context);
	return answer;
}
