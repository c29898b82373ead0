#include "util/config_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/array.h"
#include "util/contract.h"
#include "util/file.h"
#include "util/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define KEPT                                                                                                       \
	"UCX_NET_DEVICES UCX_TLS UCX_RC_PATH_MTU UCX_IB_PATH_MTU UCX_IB_GID_INDEX UCX_IB_PKEY "                    \
	"NCCL_IB_HCA NCCL_IB_ROCE_VERSION_NUM NCCL_IB_ADDR_FAMILY NCCL_IB_ADDR_RANGE "                             \
	"NCCL_IB_PKEY OMPI_MCA_btl_openib_if_include OMPI_MCA_btl_openib_if_exclude "                              \
	"OMPI_MCA_btl_openib_ipaddr_include OMPI_MCA_btl_openib_ipaddr_exclude OMPI_MCA_opal_common_ucx_tls "      \
	"OMPI_MCA_opal_common_ucx_devices UCX_IB_ROCE_SUBNETS UCX_IB_ROCE_LOCAL_SUBNET "                           \
	"UCX_IB_ROCE_REACHABILITY_MODE UCX_IB_ROCE_SUBNET_PREFIX_LEN NCCL_CROSS_NIC "                              \
	"UCX_IB_SL UCX_IB_TRAFFIC_CLASS NCCL_IB_SL NCCL_IB_TC"

enum { ENTRY_BYTES = 64 + CONFIG_VALUE_BYTES };

/* `ucx_info -c` prints a whole file of these. */
static bool is_default(const char *name, const char *value)
{
	if (text_equal(name, "UCX_IB_ROCE_LOCAL_SUBNET"))
		return strcasecmp(value, "n") == 0;
	if (text_equal(name, "UCX_IB_ROCE_REACHABILITY_MODE"))
		return strcasecmp(value, "route") == 0;
	return text_starts(name, "UCX_") && (!value[0] || strcasecmp(value, "all") == 0 ||
					     strcasecmp(value, "auto") == 0 || strcasecmp(value, "default") == 0);
}

static bool is_entry_of(const char *entry, const char *name)
{
	return text_starts(entry, name) && entry[strlen(name)] == '=';
}

static void replace(char config[CONFIG_BYTES], const char *name, const char *value)
{
	char others[CONFIG_BYTES] = "", entry[ENTRY_BYTES];

	for (const char *rest = config; text_next_item(&rest, ';', entry, sizeof(entry));)
		if (entry[0] && !is_entry_of(entry, name))
			TEXT_APPEND(others, "%s;", entry);
	if (!is_default(name, value))
		TEXT_APPEND(others, "%s=%s;", name, value);
	text_copy(config, CONFIG_BYTES, text_clean(others));
}

void config_add(char config[CONFIG_BYTES], const char *prefix, const char *content)
{
	char line[CONFIG_VALUE_BYTES], name[64];

	content += text_starts(content, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	while (text_next_item(&content, '\n', line, sizeof(line))) {
		char *value = line;

		line[strcspn(line, "#;")] = '\0';
		TEXT_FORMAT(name, "%s%s", prefix, text_trim(strsep(&value, "=")));
		if (value && text_list_holds(KEPT, ' ', name))
			replace(config, name, text_trim(value));
	}
}

const char *config_get(const char *config, const char *name, char value[CONFIG_VALUE_BYTES])
{
	char entry[ENTRY_BYTES];

	while (text_next_item(&config, ';', entry, sizeof(entry))) {
		if (is_entry_of(entry, name)) {
			text_copy(value, CONFIG_VALUE_BYTES, entry + strlen(name) + 1);
			return value;
		}
	}
	return NULL;
}

void config_of_user(char config[CONFIG_BYTES])
{
	/* In UCX's order. `start` is the variable that holds the path's start, if any. */
	static const struct {
		const char *start, *rest, *prefix;
	} files[] = {
		{"HOME", "/ucx.conf", ""},  {"UCX_CONFIG_DIR", "/ucx.conf", ""},
		{NULL, "ucx.conf", ""},	    {"HOME", "/.nccl.conf", ""},
		{"NCCL_CONF_FILE", "", ""}, {"HOME", "/.openmpi/mca-params.conf", "OMPI_MCA_"},
	};
	bool is_in_job = getenv("SLURM_JOB_ID") != NULL;
	const char *inherited = is_in_job ? getenv(USER_CONFIG_VARIABLE) : NULL;
	char path[PATH_MAX];
	struct error ignored;
	size_t size;

	text_copy(config, CONFIG_BYTES, inherited ? inherited : "");
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		const char *start = files[i].start ? getenv(files[i].start) : "";

		if (!start || text_starts(start, STATE_DIRECTORY "/") ||
		    (is_in_job && files[i].start && text_equal(files[i].start, "HOME")))
			continue;
		TEXT_FORMAT(path, "%s%s", start, files[i].rest);

		char *content = file_read_whole(path, CONFIG_MOST_FILE_BYTES, &size, &ignored);

		if (content)
			config_add(config, files[i].prefix, content);
		free(content);
	}
}
