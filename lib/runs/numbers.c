#include "runs/numbers.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { LONGEST_NUMBER = 48 };

/* Nothing that is measured comes near these, and sums and ratios within them stay finite. */
#define LARGEST_NUMBER 1e30
#define SMALLEST_NUMBER 1e-30

static size_t digit_count(const char *text)
{
    return strspn(text, "0123456789");
}

/* The length of a mark that only ever groups thousands, or zero. */
static size_t grouping_length(const char *text)
{
    static const char *const marks[] = {"'", "\u2019", "\u00a0", "\u202f", "\u2009"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        size_t length = strlen(marks[i]);
        if (strncmp(text, marks[i], length) == 0 && digit_count(text + length) == 3)
            return length;
    }
    return 0;
}

static size_t exponent_length(const char *text)
{
    if (g_ascii_tolower(*text) != 'e')
        return 0;
    size_t start = text[1] == '+' || text[1] == '-' ? 2 : 1;
    return digit_count(text + start) ? start + digit_count(text + start) : 0;
}

size_t number_length(const char *text)
{
    size_t length = digit_count(text);
    while (length) {
        const char *end = text + length;
        size_t mark = *end == '.' || *end == ',' ? 1 : grouping_length(end);
        if (!mark || !digit_count(end + mark))
            return length + exponent_length(end);
        length += mark + digit_count(end + mark);
    }
    return 0;
}

DecimalMark number_mark(const char *text)
{
    const char *end = text + number_length(text), *first = NULL, *last = NULL;
    for (const char *at = text; at < end; at++) {
        if (*at == '.' || *at == ',') {
            first = first ? first : at;
            last = at;
        }
    }
    if (!last)
        return DECIMAL_UNKNOWN;
    if (first != last && *first == *last)
        return *last == '.' ? DECIMAL_COMMA : DECIMAL_POINT;
    if (last - text <= 3 && *text != '0' && end - last == 4 && digit_count(last + 1) == 3)
        return DECIMAL_UNKNOWN;
    return *last == '.' ? DECIMAL_POINT : DECIMAL_COMMA;
}

double number_value(const char *text, DecimalMark mark)
{
    size_t length = number_length(text);
    if (!length || length >= LONGEST_NUMBER)
        return NAN;
    DecimalMark proved = number_mark(text);
    char decimal = (proved ? proved : mark) == DECIMAL_COMMA ? ',' : '.';
    char plain[LONGEST_NUMBER], *out = plain, *end;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == decimal)
            *out++ = '.';
        else if (text[i] == '.' || text[i] == ',') {
            if (digit_count(text + i + 1) < 2) /* a date or a version, not a group of digits */
                return NAN;
        } else if (strchr("0123456789eE+-", text[i]))
            *out++ = text[i];
    }
    *out = '\0';
    double value = g_ascii_strtod(plain, &end);
    bool is_sane = value == 0 || (value > SMALLEST_NUMBER && value < LARGEST_NUMBER);
    return !*end && is_sane ? value : NAN;
}

void number_join_groups(char *text)
{
    size_t digits = digit_count(text);
    for (char *at = text + digits; digits && digits <= 3; at += 4) {
        if (*at != ' ' || digit_count(at + 1) != 3)
            break;
        *at = '\'';
    }
}
