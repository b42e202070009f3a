/* Between a pack's rows and its SQLite file. */
#pragma once

#include "pack/pack.h"
#include "pack/schema.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Refuses a pack that is past the limit, before any memory is spent on it. */
bool database_check_size(uint64_t size, GError **error);

typedef struct DatabaseReader DatabaseReader;

/* Reads all but the details. Every id in the rows is checked. Messages do not name the file. */
DatabaseReader *database_read(const uint8_t *bytes, size_t size, PackRows *pack, GError **error);
void database_close(DatabaseReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DatabaseReader, database_close)

/* Puts one part of the details in the place of the last. */
bool database_read_details(DatabaseReader *reader, uint32_t part, GError **error);

/* `contents` gives what is not among the rows: the details, and the table of functions. */
bool database_write(PackRows *pack, const PackContents *contents, FILE *stream, uint64_t *size,
                    GError **error);

/* Fills in a new profile from a whole pack in memory. Messages do not name the file. */
bool pack_load(const uint8_t *bytes, size_t size, PackRequest request, Profile *profile,
               GError **error);

/* What the table `bulk` calls a relation, or one part of the details. To be freed. */
char *database_bulk_name(RelationId id, uint32_t part);

/* "a, b, c": a relation's columns, for SQL. To be freed. */
char *database_columns(const Relation *relation, uint32_t version);
