/* Looking events up in libpfm4's tables. Safe on any thread. `table` is from cpus.h. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *name; /* "RESOURCE_STALLS:ANY" */
    char *description;
} TableEntry;

void table_entry_clear(TableEntry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TableEntry, table_entry_clear)

/* This one is always there; see arm.h. */
#define ARM_COMMON_TABLE "arm_common"

/* Whether the installed libpfm has the table. */
bool tables_have(const char *table);

/*
 * Finds a name that libpfm encodes as exactly this code. For an x86 CPU other than the host's,
 * libpfm does that only if the program has put LIBPFM_ENCODE_INACTIVE=1 in its environment.
 */
bool tables_decode(const char *table, uint64_t config, uint64_t config1, TableEntry *entry);

/* Finds an event by oprofile's name and unit mask. */
bool tables_describe(const char *table, const char *name, uint32_t unit_mask, TableEntry *entry);
