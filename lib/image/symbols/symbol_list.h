/* Images backed by a list of names and addresses: kallsyms, and the perf maps of JIT compilers. */
#pragma once

#include "image/backing.h"

enum { LARGEST_SYMBOL_LIST = 512 << 20 };

typedef struct Kallsyms Kallsyms;

/* Takes `text`. NULL if it has no function with an address, as under kptr_restrict. */
Kallsyms *kallsyms_parse(char *text);
void kallsyms_free(Kallsyms *list);

/* The symbols of a module, or with NULL those of the kernel itself. NULL if there are none. */
Backing *kallsyms_backing(const Kallsyms *list, const char *module);

/* The address of one of the kernel's own symbols. */
bool kallsyms_address(const Kallsyms *list, const char *name, uint64_t *address);

/* The address of a module's first function, or zero. */
uint64_t kallsyms_module_start(const Kallsyms *list, const char *module);

/* Takes `text`: lines of "START SIZE NAME". */
Backing *perf_map_parse(char *text);
