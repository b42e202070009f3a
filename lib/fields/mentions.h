/* The accesses that a line of C or C++ spells out. The parser passes over what it does not know. */
#pragma once

#include "fields/scope.h"

/* One `->`, `*` or `[]`, with the members and subscripts that follow it. */
typedef struct {
    const char *variable; /* that it goes through, if the pointer or array is only that */
    Type *type;           /* that is pointed to; NULL if unknown */
    const Part *member;   /* the last, or NULL */
    int64_t offset;       /* within the type, if all subscripts are zero */
    int64_t stride;       /* what subscripts add is a multiple of it */
    int64_t size;         /* zero if unknown */
    guint first_inner;    /* the mentions from there up to this one make its pointer */
    bool is_cast;         /* its type comes from a cast on the line */
    bool is_of_member;    /* also if the member is unknown */
    bool is_address;      /* only its address is taken */
    bool is_array_variable;
    bool subtracts; /* within a subscript */
} Mention;

typedef struct {
    GArray *list;  /* Mention, in order of evaluation; NULL if there is no source */
    bool has_call; /* of what may be a built-in or an unknown macro, with accesses of its own */
} Mentions;

/* `tokens` may be NULL. */
Mentions mentions_in(Scope *scope, const GPtrArray *tokens);
Mentions mentions_at(Catalog *catalog, Image *image, uint64_t address);
void mentions_clear(Mentions *mentions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mentions, mentions_clear)

/* Whether both are of one member of one type. */
bool mentions_agree(const Mention *a, const Mention *b);

/* Whether any goes through that variable, which may be NULL. */
bool mentions_variable(const Mentions *mentions, const char *variable);

static inline guint mentions_count(const Mentions *mentions)
{
    return mentions->list ? mentions->list->len : 0;
}

static inline const Mention *mentions_nth(const Mentions *mentions, guint index)
{
    return &g_array_index(mentions->list, Mention, index);
}
