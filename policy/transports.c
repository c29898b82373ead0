#include "policy/transports.h"

#include "util/array.h"

enum {
	RC_VERBS = 1 << 0,
	RC_MLX5 = 1 << 1,
	UD_VERBS = 1 << 2,
	UD_MLX5 = 1 << 3,
	DC = 1 << 4,
	SRD = 1 << 5,
	GGA = 1 << 6,
	TCP = 1 << 7,
	UGNI = 1 << 8,
};

/* Wider names come first, and aliases before the bare transports, which bring no UD for the wire-up. */
const struct transport transport_table[] = {
	{"all", RC_VERBS | RC_MLX5 | UD_VERBS | UD_MLX5 | DC | SRD | GGA | TCP | UGNI},
	{"ib", RC_VERBS | RC_MLX5 | UD_VERBS | UD_MLX5 | DC | SRD | GGA},
	{"rc", RC_VERBS | RC_MLX5},
	{"ud", UD_VERBS | UD_MLX5},
	{"dc", DC},
	{"rc_v", RC_VERBS},
	{"rc_x", RC_MLX5},
	{"ud_v", UD_VERBS},
	{"ud_x", UD_MLX5},
	{"dc_x", DC},
	{"srd", SRD},
	{"gga", GGA},
	{"tcp", TCP},
	{"ugni", UGNI},
	{"rc_verbs", RC_VERBS},
	{"rc_mlx5", RC_MLX5},
	{"ud_verbs", UD_VERBS},
	{"ud_mlx5", UD_MLX5},
	{"dc_mlx5", DC},
	{"gga_mlx5", GGA},
	{"self", 0},
	{"sm", 0},
	{"shm", 0},
	{"mm", 0},
	{"posix", 0},
	{"sysv", 0},
	{"xpmem", 0},
	{"knem", 0},
	{"cma", 0},
	{"cuda", 0},
	{"cuda_copy", 0},
	{"cuda_ipc", 0},
	{"gdr_copy", 0},
	{"rocm", 0},
	{"rocm_copy", 0},
	{"rocm_ipc", 0},
	{"rocm_gdr", 0},
	{"ze", 0},
	{"ze_copy", 0},
	{"ze_ipc", 0},
	{"ze_gdr", 0},
	{"gaudi", 0},
};
const size_t transport_count = COUNT_OF(transport_table);

const struct transport *transport_find(const char *name)
{
	for (size_t i = 0; i < transport_count; i++)
		if (text_equal(transport_table[i].name, name))
			return &transport_table[i];
	return NULL;
}

unsigned transports_network(const struct texts *names)
{
	unsigned network = 0;

	for (size_t i = 0; i < names->count; i++)
		network |= transport_find(names->items[i])->network;
	return network;
}

static void add_name(char *buffer, size_t size, const char *name)
{
	text_append(buffer, size, "%s%s", buffer[0] ? "," : "", name);
}

void transports_narrow(const struct texts *names, unsigned shared, char *buffer, size_t size)
{
	unsigned named = 0;

	buffer[0] = '\0';
	for (size_t i = 0; i < names->count; i++) {
		unsigned network = transport_find(names->items[i])->network;

		if (!(network & ~shared)) {
			add_name(buffer, size, names->items[i]);
			named |= network;
			continue;
		}
		for (size_t j = 0; j < transport_count; j++) {
			unsigned part = transport_table[j].network;

			if (part && !(part & ~(network & shared & ~named))) {
				add_name(buffer, size, transport_table[j].name);
				named |= part;
			}
		}
		if (text_equal(names->items[i], "all"))
			add_name(buffer, size, "sm,self");
	}
}

#define IF_HIDDEN(name) "it would hide the node's GPUs from UCX; add " name " to ucx.tls"

const struct gpu_transport gpu_transports[] = {
	[GPU_CUDA] = {"nvidia", "all,cuda,cuda_copy", IF_HIDDEN("cuda")},
	[GPU_ROCM] = {"amdgpu", "all,rocm,rocm_copy", IF_HIDDEN("rocm")},
	[GPU_ZE] = {"xe", "all,ze,ze_copy", IF_HIDDEN("ze")},
	[GPU_GAUDI] = {"habanalabs", "all,gaudi", IF_HIDDEN("gaudi")},
};

unsigned gpus_of_modules(const struct texts *modules)
{
	unsigned gpus = 0;

	for (size_t i = 0; i < modules->count; i++) {
		if (text_starts(modules->items[i], "nvidia") ||
		    text_list_holds("nv_peer_mem,gdrdrv", ',', modules->items[i]))
			gpus |= 1U << GPU_CUDA;
		for (unsigned kind = 0; kind < GPU_KIND_COUNT; kind++)
			gpus |= (unsigned)text_equal(modules->items[i], gpu_transports[kind].module) << kind;
	}
	return gpus;
}

const char *transports_hide_gpu(const char *list, unsigned gpus)
{
	char name[16];

	for (unsigned kind = 0; kind < GPU_KIND_COUNT; kind++) {
		bool is_hidden = gpus & 1U << kind;

		for (const char *rest = gpu_transports[kind].names; text_next_item(&rest, ',', name, sizeof(name));)
			is_hidden &= !text_list_holds(list, ',', name);
		if (is_hidden)
			return gpu_transports[kind].if_hidden;
	}
	return NULL;
}
