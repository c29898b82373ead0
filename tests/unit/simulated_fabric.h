/* Nodes and their faults, as a pair check's run_round. It holds the pair check to the rules of a round. */
#pragma once

#include "policy/pairs/pair_check.h"

enum { NO_PATH = -1, PAIR_TEST_UCX = 1 };

enum { FAST_KBPS = 95000000 };

enum way { BOTH_WAYS, ONLY_SENDING, ONLY_RECEIVING };

struct simulated_node {
	struct rail *rails;
	/* By the rail's position. */
	rail_set dead_rails, slow_rails, ucx_dead_rails;
	int largest_packet_bytes; /* 0: any */
	enum way faulty_way;	  /* of the four above */
	int bad_paths[2];	  /* partners that it can't reach, or NO_PATH */
	bool has_other_job;	  /* and slow for that reason */
	size_t leaves_in_round;	  /* 0: never */
	bool loses_bursts, has_busy_port;
	size_t leaf;
	int island; /* it reaches no other */
	enum uplink {
		UPLINK_SOUND,
		UPLINK_DEAD,
		UPLINK_CRAWLS,
		UPLINK_BUSY
	} uplink; /* of its leaf, on the first rail */
};

struct simulated_fabric {
	struct pair_check pair_check;
	struct simulated_node *nodes;
	size_t count, rail_count;
	size_t last_round;	 /* time runs out in it; 0: never */
	size_t congested_rounds; /* so many at the start are slow for all */
	unsigned passed_mtus;	 /* the sum of those that were forced on a pair that passed */
	int32_t slow_kbps;
	bool slow_links_drown; /* in retransmissions, unless the test is brief */
	double (*noise)(
		void); /* may be NULL; each bandwidth is divided by one, and each latency multiplied by another */
};

/* Healthy, with two rails at an MTU of 4096. */
void fabric_open(struct simulated_fabric *fabric, size_t count);
void fabric_open_with_rails(struct simulated_fabric *fabric, size_t count, size_t rail_count);
void fabric_break_path(struct simulated_fabric *fabric, size_t a, size_t b);
void fabric_set_mtu(struct simulated_fabric *fabric, size_t node, int mtu_bytes);
void fabric_drop_rules(struct simulated_fabric *fabric);

/* Its first rail is on the switch "leaf3", its second on "leaf3-1", and so on. */
void fabric_plug(struct simulated_fabric *fabric, size_t node, size_t leaf, bool is_known);
void fabric_close(struct simulated_fabric *fabric);
