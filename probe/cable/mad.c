#include "probe/cable/mad.h"

#include <endian.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>
#include <inttypes.h>
#include <stdlib.h>

#include "policy/adapter.h"
#include "probe/sysfs.h"
#include "util/child.h"
#include "util/file.h"
#include "util/library.h"
#include "util/memory.h"

enum { ANSWER_MS = 500, KERNEL_SLACK_MS = 100, PERMISSIVE_LID = 0xffff, SMP_VERSION = 1 };

/* Places in NodeInfo. */
enum { NODE_GUID_AT = 12, LOCAL_PORT_AT = 36 };

#define UMAD_FUNCTIONS(each)                                                                                       \
	each(umad_init) each(umad_open_port) each(umad_register) each(umad_size) each(umad_get_mad)                \
		each(umad_set_addr) each(umad_send) each(umad_recv) each(umad_status)

static struct {
	UMAD_FUNCTIONS(LIBRARY_MEMBER)
} umad;

struct agent {
	int port_id, id;
	uint8_t port_number;
};

bool mad_suits(const struct port_facts *port)
{
	return port_is_active(port) && port->link_layer == LINK_LAYER_INFINIBAND &&
	       port->device.kind == DEVICE_PHYSICAL && !adapter_of(&port->device)->has_own_mads;
}

/* On a card with several planes only a second device sends them, whose first port is the first plane. */
static void find_sender(const struct port_facts *port, char *name, size_t size)
{
	struct sysfs sysfs;
	struct listing siblings = sysfs_open(&sysfs, NULL) && port->number == 1
					  ? sysfs_list(&sysfs, DEVICE_PATH "/device/infiniband", port->device.name)
					  : (struct listing){0};

	text_copy(name, size, port->device.name);
	for (size_t i = 0; i < siblings.count; i++)
		if (device_name_is_of_planes(listing_name(&siblings, i)))
			text_copy(name, size, listing_name(&siblings, i));
	listing_free(&siblings);
	sysfs_close(&sysfs);
}

static bool open_agent(const struct port_facts *port, struct agent *agent, struct mad_answer *answer)
{
	void *library = dlopen("libibumad.so.3", RTLD_NOW);
	char sender[sizeof(port->device.name)];

#define FIND(name) &&library_find(library, #name, &umad.name)
	if (!(library UMAD_FUNCTIONS(FIND))) {
		TEXT_COPY(answer->why_not, dlerror());
		return false;
	}
	find_sender(port, sender, sizeof(sender));
	agent->port_number = (uint8_t)port->number;
	agent->port_id = umad.umad_init() < 0 ? -1 : umad.umad_open_port(sender, port->number);
	if (agent->port_id < 0) {
		TEXT_COPY(answer->why_not,
			  "its umad device does not open; that takes root, and the module ib_umad");
		return false;
	}
	agent->id = umad.umad_register(agent->port_id, UMAD_CLASS_SUBN_DIRECTED_ROUTE, SMP_VERSION, 0, NULL);
	if (agent->id < 0)
		TEXT_COPY(answer->why_not, "its adapter sends no subnet management packets");
	return agent->id >= 0;
}

/* The kernel matches the answer to the question, and hands the question back with a status if none comes. */
static bool get(const struct agent *agent, uint16_t attribute, uint8_t data[UMAD_LEN_SMP_DATA])
{
	int length = sizeof(struct umad_smp);
	void *buffer = memory_new(1, umad.umad_size() + sizeof(struct umad_smp));
	struct umad_smp *smp = umad.umad_get_mad(buffer);

	*smp = (struct umad_smp){.base_version = UMAD_BASE_VERSION,
				 .mgmt_class = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
				 .class_version = SMP_VERSION,
				 .method = UMAD_METHOD_GET,
				 .hop_cnt = 1,
				 .tid = htobe64(attribute),
				 .attr_id = htobe16(attribute),
				 .dr_slid = PERMISSIVE_LID,
				 .dr_dlid = PERMISSIVE_LID,
				 .initial_path[1] = agent->port_number};
	umad.umad_set_addr(buffer, PERMISSIVE_LID, 0, 0, 0);

	bool is_answered = umad.umad_send(agent->port_id, agent->id, buffer, length, ANSWER_MS, 0) >= 0 &&
			   umad.umad_recv(agent->port_id, buffer, &length, ANSWER_MS + KERNEL_SLACK_MS) >= 0 &&
			   umad.umad_status(buffer) == 0 && smp->method == UMAD_METHOD_GET_RESP &&
			   be16toh(smp->attr_id) == attribute && be16toh(smp->status) == UMAD_SMP_DIRECTION;

	memcpy(data, smp->data, UMAD_LEN_SMP_DATA);
	free(buffer);
	return is_answered;
}

static void ask(const struct agent *agent, struct mad_answer *answer)
{
	struct cable *told = &answer->told;
	uint8_t data[UMAD_LEN_SMP_DATA];
	uint64_t guid;

	if (!get(agent, UMAD_SM_ATTR_NODE_INFO, data))
		return;
	memcpy(&guid, data + NODE_GUID_AT, sizeof(guid));
	TEXT_FORMAT(told->switch_id, "0x%016" PRIx64, be64toh(guid));
	TEXT_FORMAT(told->switch_port, "%u", data[LOCAL_PORT_AT]);
	if (!get(agent, UMAD_SM_ATTR_NODE_DESC, data))
		return;
	TEXT_FORMAT(told->switch_name, "%.*s", UMAD_LEN_SMP_DATA, (const char *)data);
	text_clean(text_trim(told->switch_name));
	answer->outcome = MAD_ANSWERED;
}

/* It answers at each step, so that one that is abandoned has said whether it may have sent something. */
static void ask_in_child(void *context, int out)
{
	struct mad_answer answer = {.outcome = MAD_NOT_SENT};
	struct agent agent;

	if (open_agent(context, &agent, &answer)) {
		answer.outcome = MAD_SILENCE;
		file_write_all(out, &answer, sizeof(answer));
		ask(&agent, &answer);
	}
	file_write_all(out, &answer, sizeof(answer));
}

struct mad_answer mad_ask_neighbour(const struct port_facts *port)
{
	struct mad_answer answer = {MAD_NOT_SENT, .why_not = "its umad device did not open in time"};

	child_ask(ask_in_child, port, MAD_MOST_MS, &answer, sizeof(answer));
	return answer;
}
