/* For libraries that few runs need, and that are therefore loaded on demand. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* Declares a pointer to a function of the library's header, under the function's own name. */
#define LIBRARY_MEMBER(name) __typeof__(name) *(name);

/* `function` is the address of a pointer to a function. */
static inline bool library_find(void *library, const char *name, void *function)
{
	void *symbol = dlsym(library, name);

	memcpy(function, &symbol, sizeof(symbol));
	return symbol != NULL;
}
