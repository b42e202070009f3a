/* Between a pack's rows and its SQLite file. */
#pragma once

#include "pack/pack.h"
#include "pack/schema.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Refuses a pack that is past the limit, before any memory is spent on it. */
bool database_check_size(uint64_t size, GError **error);

/* Every id in the rows is checked. Messages do not name the file. */
bool database_read(const uint8_t *bytes, size_t size, PackRows *pack, GError **error);

/* `functions` is as in PackContents. */
bool database_write(PackRows *pack, const GPtrArray *functions, FILE *stream, uint64_t *size,
                    GError **error);

/* Fills in a new profile from a whole pack in memory. Messages do not name the file. */
bool pack_load(const uint8_t *bytes, size_t size, Profile *profile, GError **error);

/* "a, b, c": a relation's columns, for SQL. To be freed. */
char *database_columns(const Relation *relation, uint32_t version);
