/* Writing numbers in as few bytes as they need. cursor_leb128() reads them. */
#pragma once

#include <glib.h>
#include <stdint.h>

static inline void leb128_append(GString *bytes, const uint64_t *numbers, size_t count)
{
    enum { LONGEST = 10 };
    size_t length = bytes->len;
    if (length + count * LONGEST >= bytes->allocated_len)
        g_string_set_size(bytes, length + count * LONGEST);
    char *start = bytes->str, *at = start + length;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = numbers[i];
        for (; number >= 0x80; number >>= 7)
            *at++ = (char)(number | 0x80);
        *at++ = (char)number;
    }
    bytes->len = (size_t)(at - start);
}
