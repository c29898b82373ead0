/*
 * What the probes learn about a node. Flat, so that a child can send it down a pipe.
 * A fact that a driver does not offer is NOT_KNOWN, or an empty text.
 */
#pragma once

#include "policy/cable.h"
#include "policy/gpu_facts.h"
#include "policy/probe_kinds.h"
#include "policy/roce_facts.h"
#include "util/config_files.h"

enum { NOT_KNOWN = -1, MOST_MODULES = 32, MOST_COUNTERS = 48, MOST_GONE_PORTS = 8, FLAP_INDEX = 0 };

enum link_layer { LINK_LAYER_UNKNOWN, LINK_LAYER_INFINIBAND, LINK_LAYER_ETHERNET };

/* The kernel's numbers. */
enum port_state { PORT_NOP, PORT_DOWN, PORT_INIT, PORT_ARMED, PORT_ACTIVE, PORT_ACTIVE_DEFER };

enum device_kind {
	DEVICE_PHYSICAL,
	DEVICE_VIRTUAL_FUNCTION, /* of a card in this machine */
	DEVICE_MANAGEMENT,	 /* serves an NVSwitch, or has no address to carry traffic with */
	DEVICE_SOFTWARE,
};

/* How any probe ended. Those from PROBE_FAILED on are findings. */
enum probe_outcome {
	PROBE_NOT_RUN,
	PROBE_ABSENT, /* the node has no such library, and the policy names none */
	PROBE_PASSED,
	PROBE_UNSUPPORTED, /* by its nature, the adapter or the port can't do this; or see has_never_passed */
	PROBE_FAILED,
	PROBE_INCONCLUSIVE, /* our own trouble: a crash, a lack of resources, or an answer that we can't read */
	PROBE_TIMED_OUT,
	PROBE_REFUSED, /* others can change what root would load */
	PROBE_STUCK,   /* an earlier child is still blocked in the driver, past checks.stuck_after */
};

struct probe_result {
	enum probe_outcome outcome;
	bool is_reused;
	char detail[320];

	/* Of a failure; see policy/proof.h. */
	enum failure_weight {
		WEIGHT_BY_ADAPTER,
		WEIGHT_CONCLUSIVE,   /* no program could do better, as where the device does not open */
		WEIGHT_NOT_EQUIPPED, /* the library was installed without its RDMA part */
	} weight;
	bool has_never_passed; /* with PROBE_UNSUPPORTED: it failed, which is only a warning */

	/* Only of the probes that open a device. */
	enum loopback_step { LOOPBACK_OPEN, LOOPBACK_TRANSFER } step; /* the one that it got to */
	int active_mtu_bytes;					      /* above 0 where known */
};

/* A PCIe link that runs below what both of its ends can do. */
struct pcie_facts {
	char lower_end[32]; /* empty if there is no such link */
	struct pcie_link {
		int speed_mts, lanes;
	} link, best;
};

struct device_facts {
	char name[64];
	enum device_kind kind;
	bool is_kind_unknown; /* it may serve an NVSwitch, and the product data that would tell could not be read */
	char driver[32];
	char pci[32];
	char guid[32];
	char board_id[128];
	char hca_type[64];
	char firmware[64];
	bool is_iwarp, has_uverbs;
	uint64_t incarnation; /* changes when the driver is loaded again */
	char closed_file[64]; /* one that keeps ordinary users from opening the device */
	unsigned closed_mode;
	struct pcie_facts pcie;
};

struct gid_facts {
	bool table_known;
	int index; /* of the chosen entry */
	bool is_roce_v2;
	uint8_t address[16];
};

struct pkey_facts {
	bool table_known;
	int index; /* of the chosen entry */
	int value;
};

enum ipoib_state { IPOIB_UNKNOWN, IPOIB_ABSENT, IPOIB_DOWN, IPOIB_NO_ADDRESS, IPOIB_READY };

struct link_facts {
	int state;
	char physical_state[32];
	int rate_mbps;
	int lanes;
	bool rate_is_nominal, width_is_nominal; /* the driver made it up, and the link may do better */
	int flow_mbps; /* above 0 where one connection gets less than the rate, as on a bond */
	int mtu_bytes;
	char netdev[32];
	bool is_in_vrf;
	bool lacks_gid_table;	   /* it carries only raw Ethernet, as in switchdev mode */
	bool drops_count_settings; /* its count of drops also grows when the interface is configured */
	bool ipv4_known;
	uint8_t ipv4[4]; /* of that interface */
	struct gid_facts gid;
	struct pkey_facts pkey;
	enum ipoib_state ipoib;
};

/* Those from READING_GOOD on have a value. */
enum reading_state { READING_NOT_TAKEN, READING_ABSENT, READING_FAILED, READING_GOOD, READING_SATURATED };

struct counter_reading {
	enum reading_state state;
	uint64_t source; /* differs for another counter, another card, or a driver that was loaded again */
	int64_t value;
};

enum trend { TREND_NONE_YET, TREND_WITHIN_LIMIT, TREND_TOO_FAST };

struct counter_facts {
	struct counter_reading reading;
	enum trend trend;
	int64_t growth, span_ms; /* where it is too fast */
	int64_t grew_ms;	 /* when a check last saw it grow, or 0 */
};

#define KIND_RESULT(kind, name, ...) struct probe_result name;

struct port_facts {
	struct device_facts device;
	int number;
	char label[80]; /* device:number */
	enum link_layer link_layer;
	bool is_link_layer_unread; /* and a rule may judge the port */
	bool has_worked;	   /* since the boot */

	/* Only for ports that a rule judges. */
	bool link_known;
	struct link_facts link;
	struct probe_result attempt; /* whether the device's child answered for it */
	union {			     /* by kind, and by name; each the worst of its runs */
		struct probe_result probes[KIND_COUNT];
		struct {
			PROBE_KINDS(KIND_RESULT)
		};
	};
	struct counter_facts counters[MOST_COUNTERS]; /* in the order of the group's counter_watch */
	struct roce_facts roce;
	struct cable cable;
	bool is_switch_current; /* from the map, or learnt since the link came up: it may bear on a verdict */

	/* Only for job ports beside GPUs. */
	struct pci_place place;
	enum dmabuf_support dmabuf;
};

struct stack_parts {
	char driver[16];
	char installed_ofed[64], loaded_ofed[64]; /* the second is "none" for the in-kernel driver */
	char in_tree[16], out_of_tree[16];	  /* one of each, among modules that are built together */
	int64_t verbs_abi;			  /* above 0 where known */
	char hidden_from_psm2[64];		  /* a device */
};

struct stack_facts {
	char ofed[64]; /* "none" on Mellanox's in-kernel driver */
	char rdma_core[32];
	bool modules_known;
	bool module_loaded[MOST_MODULES]; /* in the order of the group's stack.modules */
	int64_t uptime_ms;
	struct stack_parts parts;
};

struct site_facts {
	char config[CONFIG_BYTES];  /* of the libraries that the group exports to; see util/config_files.h */
	unsigned gpus;		    /* a bit for each row of gpu_transports */
	bool has_gpu_initiated_ucx; /* a build with the rc_gda transport, beside a GPU */
};

struct dapl_facts {
	char path[160];
	bool is_present, has_windows_form;
	size_t first_bad_line, stale_count;
	char first_stale[64];
	char provider[256];  /* the first entry that passed */
	char names[2048];    /* all that did, between commas */
	char registry[8192]; /* their lines */
};

/* A port that a rule has owned since the boot. */
struct seen_port {
	struct device_facts device;
	int number;
	enum link_layer link_layer;
	bool has_worked;

	/* As of this check. */
	bool is_gone;
	int index; /* among the node's ports, or NOT_KNOWN */
};

struct node_facts {
	struct probe_result survey; /* the rest holds only if this passed */
	struct stack_facts stack;
	struct port_facts *ports; /* in natural order */
	size_t port_count;
	bool has_unlisted_devices;		/* virtual functions that no rule names */
	struct probe_result probes[KIND_COUNT]; /* of SCOPE_NODE */
	struct dapl_facts dapl;
	struct gpu_facts gpus;
	struct site_facts site;
	bool is_ucx_untried;	/* though a trial was due */
	char tcp_interface[16]; /* looked for only where a job on several nodes lacks a port here */
	struct seen_port *seen_ports;
	size_t seen_count;
	struct known_cable gone_ports[MOST_GONE_PORTS]; /* the node had them, in this boot or an earlier one */
	size_t gone_count;
};

const char *link_layer_name(enum link_layer link_layer);
const char *port_state_name(int state);

/* A port whose state is not known is neither. */
bool port_is_active(const struct port_facts *port);
bool port_is_dead(const struct port_facts *port);

/* Why the port can't connect to its own address though it is sound, or NULL. */
const char *port_why_not_to_itself(const struct port_facts *port);

/* NULL if the node has none of that label. */
const struct port_facts *facts_port(const struct node_facts *facts, const char *label);

/* Whether a check after that time found that a link had dropped. A spare port does not count. */
bool facts_link_dropped_since(const struct node_facts *facts, int64_t monotonic_ms);

/* Whether they are functions of one card. */
bool devices_share_a_slot(const struct device_facts *a, const struct device_facts *b);

/* What the open device said, or else what its interface allows; may be NOT_KNOWN. */
int port_mtu_bytes(const struct port_facts *port);

struct probe_result probe_result_of(enum probe_outcome outcome, const char *format, ...) PRINTF_LIKE(2);

/* Only for a result of SCOPE_DEVICE. */
bool probe_failed_to_open(const struct probe_result *result);
