#include "util/config_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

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

/* In UCX's order. `start` is the variable that holds the path's start, if any. */
static const struct user_file {
	const char *start, *rest, *prefix;
} user_files[] = {
	{"HOME", "/ucx.conf", ""},  {"UCX_CONFIG_DIR", "/ucx.conf", ""},
	{NULL, "ucx.conf", ""},	    {"HOME", "/.nccl.conf", ""},
	{"NCCL_CONF_FILE", "", ""}, {"HOME", "/.openmpi/mca-params.conf", "OMPI_MCA_"},
};

/* False for one that is not to be read. */
static bool path_of(const struct user_file *file, char path[PATH_MAX])
{
	const char *start = file->start ? getenv(file->start) : "";

	if (!start || text_starts(start, STATE_DIRECTORY "/") ||
	    (getenv("SLURM_JOB_ID") && file->start && text_equal(file->start, "HOME")))
		return false;
	text_format(path, PATH_MAX, "%s%s", start, file->rest);
	return true;
}

bool config_user_has_files(void)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(user_files); i++)
		if (path_of(&user_files[i], path) && access(path, F_OK) == 0)
			return true;
	return false;
}

void config_inherited(char config[CONFIG_BYTES])
{
	const char *inherited = getenv("SLURM_JOB_ID") ? getenv(USER_CONFIG_VARIABLE) : NULL;

	text_copy(config, CONFIG_BYTES, inherited ? inherited : "");
}

void config_of_user(char config[CONFIG_BYTES])
{
	char path[PATH_MAX];
	struct error ignored;
	size_t size;

	config_inherited(config);
	for (size_t i = 0; i < COUNT_OF(user_files); i++) {
		char *content = path_of(&user_files[i], path)
					? file_read_whole(path, CONFIG_MOST_FILE_BYTES, &size, &ignored)
					: NULL;

		if (content)
			config_add(config, user_files[i].prefix, content);
		free(content);
	}
}
