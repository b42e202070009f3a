/* From a pack's rows to an SQLite file, made in memory. */
#include "pack/database.h"

#include "base/error.h"
#include "base/leb128.h"
#include "profile/details.h"

#include <zstd.h>

/* Threads and CPUs come at random, so more effort on the details would gain little. */
enum { COMPRESSION_LEVEL = 12, LEVEL_OF_DETAILS = 3 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

typedef struct {
    sqlite3 *database;
    PackRows *pack;
} Writer;

static bool execute(const Writer *writer, const char *sql)
{
    return sqlite3_exec(writer->database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

/* Creates a table, and returns a statement that inserts a row; NULL if either fails. */
static sqlite3_stmt *create_table(const Writer *writer, const char *name, const char *columns)
{
    g_autofree char *create = g_strdup_printf("CREATE TABLE %s (%s)", name, columns);
    g_autoptr(GString) insert = g_string_new(NULL);
    g_string_printf(insert, "INSERT INTO %s VALUES (?", name);
    for (const char *comma = columns; (comma = strchr(comma, ',')); comma++)
        g_string_append(insert, ", ?");
    g_string_append_c(insert, ')');
    sqlite3_stmt *statement = NULL;
    if (execute(writer, create))
        sqlite3_prepare_v2(writer->database, insert->str, -1, &statement, NULL);
    return statement;
}

static bool insert_row(sqlite3_stmt *insert)
{
    return sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK;
}

static bool write_sql_table(const Writer *writer, RelationId id)
{
    const Relation *relation = &pack_relations[id];
    g_autofree char *attributes = database_columns(relation, PACK_VERSION);
    g_autofree char *columns = g_strconcat("id INTEGER PRIMARY KEY, ", attributes, NULL);
    g_autoptr(sqlite3_stmt) insert = create_table(writer, relation->name, columns);
    for (guint index = 0; insert && index < writer->pack->rows[id]->len; index++) {
        void *row = pack_row(writer->pack, id, index);
        int place = 1;
        sqlite3_bind_int64(insert, place++, index);
        for (const Attribute *attribute = relation->attributes; attribute->name; attribute++)
            if (attribute->type == VALUE_TEXT)
                sqlite3_bind_text(insert, place++, *attribute_text(attribute, row), -1,
                                  SQLITE_STATIC);
            else
                sqlite3_bind_int64(insert, place++, (int64_t)attribute_get(attribute, row));
        if (!insert_row(insert))
            return false;
    }
    return insert != NULL;
}

static GString *encode_column(PackRows *pack, RelationId id, const Attribute *attribute)
{
    GString *bytes = g_string_new(NULL);
    uint64_t previous = 0;
    for (guint index = 0; index < pack->rows[id]->len; index++) {
        void *row = pack_row(pack, id, index);
        const char *text = attribute->type == VALUE_TEXT ? *attribute_text(attribute, row) : NULL;
        uint64_t value = attribute->type != VALUE_TEXT ? attribute_get(attribute, row)
                         : text                        ? string_pool_id(pack->strings, text) + 1
                                                       : 0;
        uint64_t stored = attribute->type == VALUE_RISING ? value - previous : value;
        if (attribute->type == VALUE_SIGNED || attribute->type == VALUE_RISING)
            stored = stored << 1 ^ -(stored >> 63);
        if (attribute->size == 1)
            g_string_append_c(bytes, (char)stored);
        else
            leb128_append(bytes, &stored, 1);
        previous = value;
    }
    return bytes;
}

static bool write_bulk_column(const Writer *writer, RelationId id, uint32_t part,
                              const Attribute *attribute, sqlite3_stmt *insert)
{
    g_autoptr(GString) bytes = encode_column(writer->pack, id, attribute);
    g_autoptr(ZSTD_CCtx) compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel,
                           id == RELATION_DETAILS ? LEVEL_OF_DETAILS : COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(bytes->len);
    g_autofree void *packed = g_malloc(room);
    size_t size = ZSTD_compress2(compressor, packed, room, bytes->str, bytes->len);
    sqlite3_bind_text(insert, 1, database_bulk_name(id, part), -1, g_free);
    sqlite3_bind_text(insert, 2, attribute->name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 3, writer->pack->rows[id]->len);
    return !ZSTD_isError(size) &&
           sqlite3_bind_blob64(insert, 4, packed, size, SQLITE_TRANSIENT) == SQLITE_OK &&
           insert_row(insert);
}

static bool write_bulk_relation(const Writer *writer, RelationId id, uint32_t part,
                                sqlite3_stmt *insert)
{
    for (const Attribute *attribute = pack_relations[id].attributes; attribute->name; attribute++)
        if (!write_bulk_column(writer, id, part, attribute, insert))
            return false;
    return true;
}

static bool write_bulk(const Writer *writer, const Details *details)
{
    g_autoptr(sqlite3_stmt) insert =
        create_table(writer, "bulk", "relation, attribute, row_count, data");
    bool is_written = insert;
    for (RelationId id = 0; is_written && id < RELATION_DETAILS; id++)
        is_written = !pack_relations[id].is_bulk || write_bulk_relation(writer, id, 0, insert);
    for (uint32_t part = 0; is_written && details && part < details_part_count(details); part++) {
        details_read_part(details, part, writer->pack->rows[RELATION_DETAILS]);
        is_written = write_bulk_relation(writer, RELATION_DETAILS, part, insert);
    }
    return is_written;
}

static bool write_sql_tables(const Writer *writer)
{
    PackRows *pack = writer->pack;
    g_array_append_vals(pack->rows[RELATION_STRINGS], string_pool_texts(pack->strings),
                        string_pool_count(pack->strings));
    for (RelationId id = 0; id < RELATION_COUNT; id++)
        if (!pack_relations[id].is_bulk && !write_sql_table(writer, id))
            return false;
    return true;
}

static bool write_checksum(const Writer *writer)
{
    g_autoptr(sqlite3_stmt) insert = create_table(writer, "checksum", "xxh3");
    return insert &&
           sqlite3_bind_int64(insert, 1, (int64_t)pack_rows_checksum(writer->pack)) == SQLITE_OK &&
           insert_row(insert);
}

const char *const function_columns[FUNCTION_COLUMNS] = {"event", "image", "symbol", "samples",
                                                        "percent"};

static bool write_functions(const Writer *writer, const GPtrArray *cells)
{
    g_autoptr(sqlite3_stmt) insert =
        create_table(writer, "functions", "event, image, symbol, samples INTEGER, percent REAL");
    for (guint first = 0; insert && first < cells->len; first += FUNCTION_COLUMNS) {
        for (int i = 0; i < FUNCTION_COLUMNS; i++) {
            const char *text = cells->pdata[first + i];
            sqlite3_bind_text(insert, i + 1, *text ? text : NULL, -1, SQLITE_STATIC);
        }
        if (!insert_row(insert))
            return false;
    }
    return insert != NULL;
}

/* People delete a recording once they have its pack, so none is written that would be refused. */
static bool reads_back(const uint8_t *bytes, size_t size, GError **error)
{
    g_autoptr(Profile) profile = profile_new(0);
    if (database_check_size(size, error) &&
        pack_load(bytes, size, (PackRequest){.checks_all = true}, profile, error))
        return true;
    g_prefix_error(error, "the pack could not be read back, and is not written: ");
    return false;
}

bool database_write(PackRows *pack, const PackContents *contents, FILE *stream, uint64_t *size,
                    GError **error)
{
    g_autoptr(sqlite3) database = NULL;
    bool is_open = sqlite3_open(":memory:", &database) == SQLITE_OK;
    Writer writer = {database, pack};
    g_autofree char *begin = g_strdup_printf(
        "PRAGMA page_size = 1024; PRAGMA application_id = %d; PRAGMA user_version = %d; BEGIN",
        PACK_APPLICATION_ID, PACK_VERSION);
    sqlite3_int64 length;
    /* The bulk goes first, since it adds to the strings. */
    uint8_t *bytes =
        is_open && execute(&writer, begin) && write_bulk(&writer, contents->profile->details) &&
                write_sql_tables(&writer) && write_checksum(&writer) &&
                write_functions(&writer, contents->functions) && execute(&writer, "COMMIT")
            ? sqlite3_serialize(database, "main", &length, 0)
            : NULL;
    if (!bytes)
        return failure(error, "the pack could not be made: %s", sqlite3_errmsg(database));
    g_clear_pointer(&database, sqlite3_close);
    bool is_whole = reads_back(bytes, (size_t)length, error);
    if (is_whole)
        *size = fwrite(bytes, 1, (size_t)length, stream);
    sqlite3_free(bytes);
    return is_whole;
}
