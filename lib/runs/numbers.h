/* Numbers as programs print them in any locale, and as people paste them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Which character is the decimal mark. It decides "1,234" and "1.234", which cannot tell. */
typedef enum {
    DECIMAL_UNKNOWN,
    DECIMAL_POINT,
    DECIMAL_COMMA,
} DecimalMark;

/* The length of the unsigned number, with its marks, that `text` starts with; or zero. */
size_t number_length(const char *text);

/* The decimal mark that the number at `text` proves, if any. */
DecimalMark number_mark(const char *text);

/* The number that `text` starts with, or NaN. An unknown mark is taken to be a point. */
double number_value(const char *text, DecimalMark mark);

/* Makes one number of "31 020.5" at the start of `text`, by writing a mark over each space. */
void number_join_groups(char *text);

static inline bool is_number(const char *text)
{
    return *text && !text[number_length(text)];
}
