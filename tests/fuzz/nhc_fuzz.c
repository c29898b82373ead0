/* Whatever an nhc.conf holds, what is printed is nothing, or a policy that loads and only observes. */
#include "admin/cli/commands.h"
#include "tests/fuzz/support.h"

static void import(const char *path, const char *nodes)
{
	struct error error;

	output_divert();

	int status =
		command_policy_init(&(struct options){.value = {[OPTION_FROM_NHC] = path, [OPTION_NODES] = nodes}});
	char *text = output_take();
	struct policy *policy = policy_parse("p", text, strlen(text), &error);

	REQUIRE(is_lines(text));
	REQUIRE(status == 0 ? policy && policy->settings.mode == MODE_OBSERVE : !text[0]);
	policy_free(policy);
	free(text);
}

void fuzz(char *input, size_t size)
{
	import(file_with(input, size), size % 2 ? "cn[01-12],io1" : NULL);
}
