/* From an SQLite file, which may be hostile, to a pack's rows. */
#include "pack/database.h"

#include "base/error.h"

#include <zstd.h>

enum {
    APPLICATION_ID_OFFSET = 68,
    VERSION_OFFSET = 60,
    LARGEST_PACK = 1 << 30,
    /* Rows mostly take 10 to 20 times the size of the file, and deep recursion far more. */
    MEMORY_ALLOWANCE = 1 << 30,
    MOST_EXPANSION = 200,
    LONGEST_SQL = 10000,
};

struct DatabaseReader {
    sqlite3 *database;
    PackRows *pack;
    uint64_t budget; /* the bytes of memory that the pack may still ask for */
    int64_t steps_left;
    uint32_t part; /* of the details */
};

static uint32_t header_word(Cursor head, size_t offset)
{
    head.swapped = G_BYTE_ORDER == G_LITTLE_ENDIAN;
    cursor_skip(&head, offset);
    return cursor_u32(&head);
}

bool pack_recognises(Cursor head)
{
    static const char magic[] = "SQLite format 3";
    Cursor start = head;
    const uint8_t *found = cursor_bytes(&start, sizeof magic);
    return found && memcmp(found, magic, sizeof magic) == 0 &&
           header_word(head, APPLICATION_ID_OFFSET) == PACK_APPLICATION_ID;
}

char *database_columns(const Relation *relation, uint32_t version)
{
    GString *columns = g_string_new(NULL);
    for (const Attribute *attribute = relation->attributes; attribute_exists(attribute, version);
         attribute++)
        g_string_append_printf(columns, "%s%s", columns->len ? ", " : "", attribute->name);
    return g_string_free(columns, FALSE);
}

char *database_bulk_name(RelationId id, uint32_t part)
{
    const char *name = pack_relations[id].name;
    return id == RELATION_DETAILS ? g_strdup_printf("%s %u", name, part) : g_strdup(name);
}

static bool spend(DatabaseReader *reader, uint64_t count, uint64_t size, GError **error)
{
    if (count > reader->budget / size || count > G_MAXINT)
        return failure(error, "it unpacks to over 1 GiB and %d times its size, which is the limit",
                       MOST_EXPANSION);
    reader->budget -= count * size;
    return true;
}

static bool sql_failure(const DatabaseReader *reader, GError **error)
{
    return failure(error, "%s", sqlite3_errmsg(reader->database));
}

static bool store(DatabaseReader *reader, const Attribute *attribute, void *row, uint64_t value,
                  GError **error)
{
    const PackRows *pack = reader->pack;
    bool is_valid = attribute->type == VALUE_ID ? value < pack->rows[attribute->target]->len
                    : attribute->type == VALUE_TEXT
                        ? value <= pack->rows[RELATION_STRINGS]->len
                        : !attribute->largest || value <= attribute->largest;
    if (!is_valid)
        return failure(error, "a value of %s is out of range", attribute->name);
    if (attribute->type == VALUE_TEXT)
        *attribute_text(attribute, row) =
            value ? *(const char **)pack_row(pack, RELATION_STRINGS, value - 1) : NULL;
    else
        attribute_set(attribute, row, value);
    return true;
}

static bool read_sql_row(DatabaseReader *reader, RelationId id, sqlite3_stmt *select,
                         GError **error)
{
    GArray *rows = reader->pack->rows[id];
    if (!spend(reader, 1, pack_relations[id].row_size, error))
        return false;
    g_array_set_size(rows, rows->len + 1);
    void *row = pack_row(reader->pack, id, rows->len - 1);
    int column = 0;
    for (const Attribute *attribute = pack_relations[id].attributes;
         attribute_exists(attribute, reader->pack->version); attribute++, column++) {
        if (attribute->type != VALUE_TEXT) {
            if (!store(reader, attribute, row, (uint64_t)sqlite3_column_int64(select, column),
                       error))
                return false;
        } else if (spend(reader, (uint64_t)sqlite3_column_bytes(select, column), 1, error)) {
            *attribute_text(attribute, row) = string_pool_keep(
                reader->pack->strings, (const char *)sqlite3_column_text(select, column));
        } else {
            return false;
        }
    }
    return true;
}

static bool read_sql_table(DatabaseReader *reader, RelationId id, GError **error)
{
    g_autofree char *columns = database_columns(&pack_relations[id], reader->pack->version);
    g_autofree char *sql =
        g_strdup_printf("SELECT %s FROM %s ORDER BY rowid", columns, pack_relations[id].name);
    g_autoptr(sqlite3_stmt) select = NULL;
    if (sqlite3_prepare_v2(reader->database, sql, -1, &select, NULL) != SQLITE_OK)
        return sql_failure(reader, error);
    int status;
    while ((status = sqlite3_step(select)) == SQLITE_ROW)
        if (!read_sql_row(reader, id, select, error))
            return false;
    return status == SQLITE_DONE || sql_failure(reader, error);
}

static bool decode_column(DatabaseReader *reader, RelationId id, const Attribute *attribute,
                          Cursor bytes, GError **error)
{
    uint64_t value = 0;
    for (guint index = 0; index < reader->pack->rows[id]->len; index++) {
        uint64_t stored = attribute->size == 1 ? cursor_u8(&bytes) : cursor_leb128(&bytes);
        if (attribute->type == VALUE_SIGNED || attribute->type == VALUE_RISING)
            stored = stored >> 1 ^ -(stored & 1);
        value = attribute->type == VALUE_RISING ? value + stored : stored;
        if (!store(reader, attribute, pack_row(reader->pack, id, index), value, error))
            return false;
    }
    return (!bytes.failed && cursor_left(&bytes) == 0) ||
           failure(error, "the column %s has the wrong length", attribute->name);
}

static bool unpack_column(DatabaseReader *reader, RelationId id, const Attribute *attribute,
                          sqlite3_stmt *found, GError **error)
{
    const void *packed = sqlite3_column_blob(found, 1);
    size_t packed_size = (size_t)sqlite3_column_bytes(found, 1);
    unsigned long long size =
        packed ? ZSTD_getFrameContentSize(packed, packed_size) : ZSTD_CONTENTSIZE_ERROR;
    if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN)
        return failure(error, "the column %s is not compressed data", attribute->name);
    if (!spend(reader, size, 1, error))
        return false;
    g_autofree uint8_t *bytes = g_malloc(size);
    if (ZSTD_decompress(bytes, size, packed, packed_size) != size)
        return failure(error, "the column %s fails its checksum", attribute->name);
    /* Rows get their memory only once there are bytes to fill them. */
    if (attribute == pack_relations[id].attributes) {
        uint64_t count = (uint64_t)sqlite3_column_int64(found, 0);
        if (!spend(reader, count, pack_relations[id].row_size, error))
            return false;
        g_array_set_size(reader->pack->rows[id], (guint)MIN(count, size + 1));
    }
    return decode_column(reader, id, attribute, cursor_over(bytes, size, false), error);
}

static bool read_bulk_column(DatabaseReader *reader, RelationId id, const Attribute *attribute,
                             GError **error)
{
    g_autofree char *name = database_bulk_name(id, reader->part);
    g_autoptr(sqlite3_stmt) select = NULL;
    if (sqlite3_prepare_v2(reader->database,
                           "SELECT row_count, data FROM bulk WHERE relation = ? AND attribute = ?",
                           -1, &select, NULL) != SQLITE_OK)
        return sql_failure(reader, error);
    sqlite3_bind_text(select, 1, name, -1, SQLITE_STATIC);
    sqlite3_bind_text(select, 2, attribute->name, -1, SQLITE_STATIC);
    int status = sqlite3_step(select);
    if (status != SQLITE_ROW)
        return status == SQLITE_DONE ? failure(error, "the column %s is missing", attribute->name)
                                     : sql_failure(reader, error);
    return unpack_column(reader, id, attribute, select, error);
}

static bool read_relation(DatabaseReader *reader, RelationId id, GError **error)
{
    if (!pack_relations[id].is_bulk)
        return read_sql_table(reader, id, error);
    for (const Attribute *attribute = pack_relations[id].attributes;
         attribute_exists(attribute, reader->pack->version); attribute++)
        if (!read_bulk_column(reader, id, attribute, error))
            return false;
    return true;
}

/* The first packs had no checksum. */
static bool verify_checksum(const DatabaseReader *reader, GError **error)
{
    g_autoptr(sqlite3_stmt) select = NULL;
    if (sqlite3_prepare_v2(reader->database, "SELECT xxh3 FROM checksum", -1, &select, NULL) !=
        SQLITE_OK)
        return true;
    return (sqlite3_step(select) == SQLITE_ROW &&
            (uint64_t)sqlite3_column_int64(select, 0) == pack_rows_checksum(reader->pack)) ||
           failure(error, "the pack is damaged: it fails its checksum; if it was edited on "
                          "purpose, drop its table 'checksum'");
}

/* Allows nothing but reading columns, so no expression in a hostile schema ever runs. */
static int authorise(G_GNUC_UNUSED void *data, int action, G_GNUC_UNUSED const char *table,
                     G_GNUC_UNUSED const char *column, G_GNUC_UNUSED const char *database,
                     const char *view)
{
    return !view && (action == SQLITE_SELECT || action == SQLITE_READ) ? SQLITE_OK : SQLITE_DENY;
}

/* A page can be made to appear in a table many times over, so the steps are counted. */
static int is_out_of_steps(void *steps_left)
{
    return --*(int64_t *)steps_left < 0;
}

static bool open_database(DatabaseReader *reader, const uint8_t *bytes, size_t size, GError **error)
{
    if (sqlite3_open(":memory:", &reader->database) != SQLITE_OK ||
        sqlite3_deserialize(reader->database, "main", (uint8_t *)bytes, (int64_t)size,
                            (int64_t)size, SQLITE_DESERIALIZE_READONLY) != SQLITE_OK)
        return sql_failure(reader, error);
    sqlite3_db_config(reader->database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(reader->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(reader->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_drop_modules(reader->database, NULL);
    sqlite3_limit(reader->database, SQLITE_LIMIT_LENGTH, (int)size);
    sqlite3_limit(reader->database, SQLITE_LIMIT_SQL_LENGTH, LONGEST_SQL);
    sqlite3_set_authorizer(reader->database, authorise, NULL);
    sqlite3_progress_handler(reader->database, 100, is_out_of_steps, &reader->steps_left);
    return true;
}

static bool read_or_explain(DatabaseReader *reader, RelationId id, GError **error)
{
    bool is_read = read_relation(reader, id, error);
    if (!is_read)
        g_prefix_error(error, "the pack is damaged, in its %s: ", pack_relations[id].name);
    return is_read;
}

bool database_read_details(DatabaseReader *reader, uint32_t part, GError **error)
{
    reader->part = part;
    return read_or_explain(reader, RELATION_DETAILS, error);
}

void database_close(DatabaseReader *reader)
{
    sqlite3_close(reader->database);
    g_free(reader);
}

bool database_check_size(uint64_t size, GError **error)
{
    return size <= LARGEST_PACK || failure(error, "larger than the limit of 1 GiB for a pack");
}

static bool check_version(uint32_t version, GError **error)
{
    return (version >= 1 && version <= PACK_VERSION) ||
           failure(error,
                   "the pack is of format version %u, and hotlock %s reads up to version %d%s",
                   version, HOTLOCK_VERSION, PACK_VERSION,
                   version > PACK_VERSION ? "; use a newer hotlock" : "");
}

DatabaseReader *database_read(const uint8_t *bytes, size_t size, PackRows *pack, GError **error)
{
    pack->version = header_word(cursor_over(bytes, size, false), VERSION_OFFSET);
    g_autoptr(DatabaseReader) reader = g_new(DatabaseReader, 1);
    *reader = (DatabaseReader){NULL, pack, MEMORY_ALLOWANCE + (uint64_t)MOST_EXPANSION * size,
                               (int64_t)size};
    bool is_read = check_version(pack->version, error) && open_database(reader, bytes, size, error);
    for (RelationId id = 0; is_read && id < RELATION_DETAILS; id++)
        is_read = read_or_explain(reader, id, error);
    return is_read && verify_checksum(reader, error) ? g_steal_pointer(&reader) : NULL;
}
