/* What the code says of the addresses in call chains. Each is looked up once. */
#pragma once

#include "read/perf/samples/code_view.h"
#include "read/perf/samples/resolver.h"

typedef struct {
    Image *image;           /* NULL if no code is mapped there */
    const Symbol *function; /* or NULL */
    const Symbol *callee;   /* of the direct call before a return address; or NULL */
    uint64_t linked;        /* the link-time address */
} ChainPlace;

typedef struct ChainCode ChainCode;

ChainCode *chain_code_new(Resolver *resolver, const CodeView *view);
void chain_code_free(ChainCode *code);

ChainPlace chain_place(ChainCode *code, SpaceId space, uint64_t address, bool is_return);

/* How one function may have come to run another. */
typedef struct {
    enum {
        CALLS_NOT,
        CALLS_ITSELF,  /* directly, or it has a call that may lead anywhere */
        CALLS_THROUGH, /* a function that it calls does */
    } how;
    const Symbol *between; /* that function, or NULL if there are several */
} Calling;

/* `caller` is in `image`, and may be NULL. */
Calling chain_calling(ChainCode *code, Image *image, const Symbol *caller, ChainPlace callee);

static inline bool are_same_function(const Symbol *a, const Symbol *b)
{
    return a && a == b;
}

/* Takes a chain's next word if it is an address, and otherwise gives zero. */
static inline uint64_t chain_take_address(Cursor *chain)
{
    Cursor rest = *chain;
    uint64_t word = cursor_u64(&rest);
    if (rest.failed || word >= CONTEXT_LOWEST)
        return 0;
    *chain = rest;
    return word;
}

static inline void chain_add(GArray *words, uint64_t word)
{
    g_array_append_val(words, word);
}

static inline Cursor chain_of(const GArray *words)
{
    return cursor_over(words->data, words->len * sizeof(uint64_t), false);
}
