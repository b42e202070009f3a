/*
 * The checked cursor through which all untrusted bytes are read.
 *
 * A read past the end yields zeroes and marks the cursor failed, for good, so a parser reads a
 * whole record and checks once.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
    bool swapped; /* the bytes are in the other order than this machine's */
    bool failed;
} Cursor;

static inline Cursor cursor_over(const void *bytes, size_t size, bool swapped)
{
    const uint8_t *start = size ? bytes : (const void *)"";
    return (Cursor){.at = start, .end = start + size, .swapped = swapped};
}

static inline size_t cursor_left(const Cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(Cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_bytes(Cursor *cursor, uint64_t size)
{
    if (G_UNLIKELY(size > cursor_left(cursor))) {
        cursor_fail(cursor);
        return NULL;
    }
    cursor->at += size;
    return cursor->at - size;
}

static inline void cursor_skip(Cursor *cursor, uint64_t size)
{
    cursor_bytes(cursor, size);
}

/* Takes `count` items of `size` bytes as a cursor of their own. */
static inline Cursor cursor_take(Cursor *cursor, uint64_t count, uint64_t size)
{
    uint64_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = UINT64_MAX;
    const uint8_t *bytes = cursor_bytes(cursor, total);
    return (Cursor){bytes ?: cursor->at, cursor->at, cursor->swapped, cursor->failed};
}

/* A copy of the cursor, `offset` bytes further on. */
static inline Cursor cursor_ahead(Cursor cursor, uint64_t offset)
{
    cursor_skip(&cursor, offset);
    return cursor;
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
    const uint8_t *byte = cursor_bytes(cursor, 1);
    return byte ? *byte : 0;
}

#define DEFINE_CURSOR_READ(bits)                                                                   \
    static inline uint##bits##_t cursor_u##bits(Cursor *cursor)                                    \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        if (G_UNLIKELY(cursor_left(cursor) < sizeof value)) {                                      \
            cursor_fail(cursor);                                                                   \
            return 0;                                                                              \
        }                                                                                          \
        memcpy(&value, cursor->at, sizeof value);                                                  \
        cursor->at += sizeof value;                                                                \
        return G_UNLIKELY(cursor->swapped) ? __builtin_bswap##bits(value) : value;                 \
    }

DEFINE_CURSOR_READ(16)
DEFINE_CURSOR_READ(32)
DEFINE_CURSOR_READ(64)

/* Takes a field of `size` bytes and returns a copy of its text, up to the first NUL. */
static inline char *cursor_text(Cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_bytes(cursor, size);
    return bytes ? g_strndup((const char *)bytes, strnlen((const char *)bytes, size))
                 : g_strdup("");
}

/* An unsigned LEB128 number. */
static inline uint64_t cursor_leb128(Cursor *cursor)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return value;
    }
    cursor_fail(cursor);
    return 0;
}
