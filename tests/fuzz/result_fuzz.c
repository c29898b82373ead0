/*
 * The plugin in a step. The input is the user's variables, an empty line, and the prolog's result.
 * No value of the user's is replaced, and no log line is broken by one.
 */
#include <stdarg.h>
#include <stdio.h>

#include "policy/variables.h"
#include "spank/option.h"
#include "spank/result_file.h"
#include "spank/step.h"
#include "tests/fuzz/support.h"
#include "util/contract.h"

static struct variables environment;
static const char *result;
static bool is_batch_script;

spank_err_t spank_getenv(spank_t spank, const char *var, char *buf, int len)
{
	const char *value = variables_get(&environment, var);

	(void)spank;
	return value && text_format(buf, (size_t)len, "%s", value) ? ESPANK_SUCCESS : ESPANK_ENV_NOEXIST;
}

spank_err_t spank_setenv(spank_t spank, const char *var, const char *val, int overwrite)
{
	(void)spank, (void)overwrite;
	variables_set(&environment, var, val);
	return ESPANK_SUCCESS;
}

spank_err_t spank_unsetenv(spank_t spank, const char *var)
{
	return spank_setenv(spank, var, NULL, 1);
}

spank_err_t spank_get_item(spank_t spank, spank_item_t item, ...)
{
	va_list values;

	(void)spank;
	va_start(values, item);
	*va_arg(values, uint32_t *) = item == S_JOB_STEPID && is_batch_script ? 0xfffffffbU : 0;
	va_end(values);
	return ESPANK_SUCCESS;
}

void slurm_spank_log(const char *format, ...)
{
	char line[8192];
	va_list values;

	va_start(values, format);
	vsnprintf(line, sizeof(line), format, values);
	va_end(values);
	REQUIRE(is_one_line(line) || !is_lines(result));
}

bool option_env_is(const char *choice)
{
	(void)choice;
	return false;
}

const char *this_node(void)
{
	return "cn1";
}

uint32_t this_job(spank_t spank)
{
	(void)spank;
	return 7;
}

char *result_file_read(void)
{
	return result[0] ? strdup(result) : NULL;
}

bool result_file_claim(off_t offset)
{
	REQUIRE(offset >= 0 && (size_t)offset < strlen(result) &&
		strchr(RESULT_UNPRINTED RESULT_PRINTED, result[offset]));
	return result[offset] == RESULT_UNPRINTED[0];
}

void result_file_close(void)
{
}

void fuzz(char *input, size_t size)
{
	struct variables users = {0};

	for (char *value; *(value = take_line(&input));) {
		const char *name = strsep(&value, "=");

		/* Or the result could have any path of this machine looked up. */
		if (text_equal(name, "HOME"))
			value = NULL;
		variables_set(&environment, name, value);
		if (!strstr(name, "FABRIC_CHECK_"))
			variables_set(&users, name, value);
	}

	bool inherits = variables_get(&environment, "SLURM_FABRIC_CHECK_OWNED") != NULL;

	result = input;
	is_batch_script = size % 2;
	step_apply_result(NULL);
	for (size_t i = 0; i < users.count && !inherits; i++) {
		const char *value = variables_get(&environment, users.items[i].name);

		REQUIRE(value && text_equal(value, users.items[i].value));
	}
	variables_free(&users);
	variables_free(&environment);
}
