/* Turning untrusted names, and numbers, into text for people. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A copy that is safe to print: invalid UTF-8 and control characters are written as \xNN. */
char *text_printable(const char *text);

/* In place: one space between words, and none at the ends. Returns `text`. */
char *text_squeeze(char *text);

/* False unless the text is digits alone, and they fit. */
bool text_to_whole(const char *text, unsigned radix, uint64_t *number);

/* A number as a value, so that it can be used inside a call: text_grouped(n).text */
typedef struct {
    char text[32];
} NumberText;

/* 1234567 as "1,234,567". */
NumberText text_grouped(uint64_t number);

/* 31 as "0x1f". */
NumberText text_hex(uint64_t number);

/* A fixed number of decimals, with a point whatever the locale. */
NumberText text_decimal(double number, int decimals);

/* A measurement: three significant digits or more, and for a percentage two decimals and "%". */
NumberText text_figure(double figure, bool is_percent);

static inline const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
