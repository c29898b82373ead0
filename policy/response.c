#include "policy/response.h"

struct response response_decide(const struct settings *settings, const struct findings *findings, int64_t uptime_ms)
{
	bool is_booting = checks_take_as_booting(&settings->checks, uptime_ms);
	struct response response = {0};

	for (size_t i = 0; settings->mode == MODE_ENFORCE && i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		bool may_pass = is_booting && (code_table[finding->code].traits & CODE_NORMAL_AT_BOOT);

		if (finding->severity == SEVERITY_FAIL && !response.stop_for)
			response.stop_for = finding;
		if (finding->severity >= SEVERITY_DRAIN && !may_pass &&
		    (!response.drain_for || finding->severity > response.drain_for->severity))
			response.drain_for = finding;
	}
	return response;
}
