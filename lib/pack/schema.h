/*
 * The layout of a pack, as data that both its reader and its writer follow. docs/packs.md describes
 * it for people. Packs of every version must go on opening, and a change that an older reader would
 * get wrong needs a new PACK_VERSION.
 */
#pragma once

#include "profile/profile.h"

enum {
    PACK_APPLICATION_ID = 0x686f746c, /* "hotl" */
    PACK_VERSION = 3,
};

/* In the order of reading: each refers only to those before it. */
typedef enum {
    RELATION_STRINGS,
    RELATION_ORIGIN,
    RELATION_WARNINGS,
    RELATION_EVENTS,
    RELATION_MODULES,
    RELATION_THREADS,
    RELATION_LOCATIONS,
    RELATION_FRAMES,
    RELATION_STACKS,
    RELATION_ACCESSES,
    RELATION_HOLDS,
    RELATION_COUNTS,
    RELATION_CODE,
    RELATION_FACTS,
    RELATION_DETAILS, /* in parts, of which only one is in memory; see profile/details.h */
    RELATION_COUNT,
} RelationId;

typedef enum {
    VALUE_UNSIGNED,
    VALUE_SIGNED,
    VALUE_RISING, /* unsigned, and near the one above it, so that bulk keeps the difference */
    VALUE_TEXT,   /* const char *, or NULL */
    VALUE_ID,     /* the index of a row of `target` */
} ValueType;

typedef struct {
    const char *name;
    uint16_t offset;
    uint8_t size;
    ValueType type;
    RelationId target;
    uint64_t largest; /* that an unsigned value may be, or zero for any */
    uint32_t since;   /* the version that added it, or zero; in older packs it is zero */
} Attribute;

typedef struct {
    const char *name;
    size_t row_size;
    bool is_bulk;                /* compressed, column by column; the others are SQL tables */
    const Attribute *attributes; /* ends with one that has no name */
} Relation;

extern const Relation pack_relations[RELATION_COUNT];

/* The rows that are not simply those of a profile. */

typedef struct {
    Origin origin;
    Losses lost;
    uint32_t detail_parts;
    const char *command; /* left empty, since a command line may have passwords */
} OriginRow;

typedef struct {
    Module module;
    const char *build_id;
    bool has_snapshot;
    Snapshot snapshot; /* without its facts and code */
} ModuleRow;

typedef struct {
    uint32_t depth; /* how many of the frames, in turn, are its own */
    uint32_t flags;
} StackRow;

typedef struct {
    Fact fact; /* the bytes of each FACT_CODE follow those of the last in RELATION_CODE */
    ModuleId module;
    FactKind kind;
} FactRow;

/* A whole pack in memory. The texts of its rows last as long as it does. */
typedef struct {
    uint32_t version;
    StringPool *strings;
    GArray *rows[RELATION_COUNT];
} PackRows;

void pack_rows_init(PackRows *pack);
void pack_rows_clear(PackRows *pack);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PackRows, pack_rows_clear)

/* Whether there is such a column in a version. New ones come last. */
static inline bool attribute_exists(const Attribute *attribute, uint32_t version)
{
    return attribute->name && attribute->since <= version;
}

static inline void *pack_row(const PackRows *pack, RelationId relation, size_t index)
{
    return pack->rows[relation]->data + index * pack_relations[relation].row_size;
}

/* Turns each id of a string from an index into `texts` to an id in `pool`. */
void pack_rows_renumber(PackRows *pack, const char *const *texts, StringPool *pool);

/* Of the rows in SQL tables. The bulk has checksums of its own. */
uint64_t pack_rows_checksum(const PackRows *pack);

/* Numbers of any size, with a signed one's sign extended. */
uint64_t attribute_get(const Attribute *attribute, const void *row);
void attribute_set(const Attribute *attribute, void *row, uint64_t value);

static inline const char **attribute_text(const Attribute *attribute, void *row)
{
    return &G_STRUCT_MEMBER(const char *, row, attribute->offset);
}
