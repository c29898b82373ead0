/* WRITEs to a queue pair of another process. Its state and keys are out of sight, so only its memory is checked. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/doubles/verbs_objects.h"

enum { OWN_BITS = 10 };

int64_t verbs_bytes_across;

uint32_t verbs_qp_number(uint32_t serial)
{
	return verbs->has_cable ? (uint32_t)getpid() << OWN_BITS | (serial & ((1U << OWN_BITS) - 1)) : serial;
}

static pid_t far_process(const struct double_qp *from)
{
	return (pid_t)(from->rtr.dest_qp_num >> OWN_BITS);
}

bool verbs_crosses_cable(const struct double_qp *from)
{
	return verbs->has_cable && far_process(from) != getpid();
}

/* qemu-user has no process_vm_writev. */
static bool write_far(const struct double_qp *from, void *bytes, uint64_t address, size_t size)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/mem", far_process(from));

	int memory = open(path, O_WRONLY | O_CLOEXEC);
	bool is_written = pwrite(memory, bytes, size, (off_t)address) == (ssize_t)size;

	close(memory);
	return is_written;
}

enum ibv_wc_status verbs_write_across(const struct double_qp *from, const struct ibv_send_wr *request,
				      enum verbs_fault fault)
{
	char *source = (char *)(uintptr_t)request->sg_list->addr;
	uint64_t target = request->wr.rdma.remote_addr;
	size_t size = request->sg_list->length;

	if (request->opcode != IBV_WR_RDMA_WRITE) {
		verbs_refuse("a request that the double does not model");
		return IBV_WC_REM_INV_REQ_ERR;
	}
	if (fault != FAULT_NO_DATA && !write_far(from, source, target, size))
		return IBV_WC_REM_ACCESS_ERR;
	verbs_bytes_across += (int64_t)size;
	if (fault == FAULT_CORRUPT)
		write_far(from, &(char){(char)(source[size - 1] ^ 1)}, target + size - 1, 1);
	return IBV_WC_SUCCESS;
}
