/*
 * What an input itself says about a module's code, so that no binary is needed: what an image
 * answered when a pack was made, or a listing, such as the text of perf annotate or the bytes in
 * opreport's XML. Each statement is a Fact about a range of link-time addresses.
 */
#pragma once

#include "base/string_pool.h"

#include <stdbool.h>

/*
 * Packs store these numbers. The comments say what `name`, `context`, `text` and `number` hold.
 * The facts of a list share an address, and its first has a `text`. A FACT_LINE of size zero has
 * as its `name` what the file is called, where its base name is not enough.
 *
 * A listing has only functions, code, instructions and lines. Its instructions and lines have size
 * one, and a function of size zero ends with the last instruction that is listed for it.
 */
typedef enum {
    FACT_POSITIONS,   /* of positions, not addresses: -, -, -, the address of the first */
    FACT_FUNCTION,    /* its name or none, its full name or none, -, its hot or cold part or zero */
    FACT_VARIABLE,    /* its name */
    FACT_CODE,        /* -, -, -, where the bytes are in `code` */
    FACT_INSTRUCTION, /* known only as text: -, -, the text, one after a gap */
    FACT_LINE,        /* -, the file, the source or none, the line */
    FACT_INLINED,     /* a list: the function, the calling file, -, the calling line */
    FACT_FIELD,       /* as in Field: the name, the type, the expression, the offset */
    FACT_HOLDER,      /* a list, as in Holder: -, the type, -, the offset; with its `size` */
    FACT_MEMBER,      /* of a variable, at that very address: its name */
    FACT_TYPE,        /* a name that it goes by, its identity; with its `size` */
    FACT_TYPE_MEMBER, /* its name, its owner's, its type, the owner's size; at its offset */
    FACT_ARGUMENT,    /* at a call: the member that its first argument leads to, -, -, the offset */
    FACT_PLAIN,       /* with a FACT_FIELD: its plain name, -, -, one if it is in a variable */
    FACT_EMBEDDED,    /* a struct's identity, its owner's, -, the owner's size; at its offset */
    FACT_KINDS,
} FactKind;

typedef struct {
    uint64_t address;
    uint64_t size;
    const char *name; /* these three may be NULL */
    const char *context;
    const char *text;
    uint64_t number;
} Fact;

typedef struct {
    /* A listing leaves these three unset. */
    uint8_t status;  /* an ImageStatus */
    uint8_t machine; /* a Machine */
    bool big_endian;
    StringPool *strings;
    GArray *facts[FACT_KINDS]; /* in any order, and perhaps more than once */
    GByteArray *code;
} Snapshot;

Snapshot *snapshot_new(void);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* These copy what they are given. */
void snapshot_add(Snapshot *snapshot, FactKind kind, Fact fact);
void snapshot_add_code(Snapshot *snapshot, uint64_t address, const uint8_t *bytes, size_t size);
void snapshot_merge(Snapshot *snapshot, const Snapshot *more);
