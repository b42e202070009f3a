/*
 * Address spaces as immutable values. Mapping something gives a new space that shares nearly all
 * of the old one, so a fork costs nothing, a mapping costs a logarithm, and every state that a
 * process went through can still be asked about, in any order and from any thread.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Zero is the empty space. */
typedef uint32_t SpaceId;

typedef struct {
    uint64_t start;
    uint64_t end;
    uint32_t mapping; /* the caller's */
} Extent;

typedef struct Spaces Spaces;

Spaces *spaces_new(void);
void spaces_free(Spaces *spaces);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spaces, spaces_free)

/* `space` with an extent laid over whatever was there. */
SpaceId spaces_map(Spaces *spaces, SpaceId space, Extent extent);

/* The last extent that starts at or below `address`, or NULL. It need not reach that far. */
const Extent *spaces_floor(const Spaces *spaces, SpaceId space, uint64_t address);
