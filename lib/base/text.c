#include "base/text.h"

#include <inttypes.h>
#include <math.h>

/* False for control characters, and for those that reorder or break lines. */
static bool is_printable(gunichar character)
{
    if (character < 0xa0)
        return character >= ' ' && character < 0x7f;
    bool separates_or_reorders = (character >= 0x2028 && character <= 0x202e) ||
                                 (character >= 0x2066 && character <= 0x2069);
    return !separates_or_reorders && g_unichar_validate(character);
}

char *text_printable(const char *text)
{
    size_t plain = 0; /* nearly always all of it */
    while (g_ascii_isprint(text[plain]))
        plain++;
    GString *copy = g_string_new_len(text, (gssize)plain);
    for (text += plain; *text;) {
        gunichar character =
            (guchar)*text < 0x80 ? (gunichar)*text : g_utf8_get_char_validated(text, -1);
        if (is_printable(character)) {
            g_string_append_unichar(copy, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(copy, "\\x%02x", (guchar)*text++);
        }
    }
    return g_string_free(copy, FALSE);
}

NumberText text_grouped(uint64_t number)
{
    char digits[24];
    int count = g_snprintf(digits, sizeof digits, "%" PRIu64, number);
    NumberText grouped = {{0}};
    char *out = grouped.text;
    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return grouped;
}

NumberText text_hex(uint64_t number)
{
    NumberText hex = {"0x"};
    char *end = hex.text + 2;
    for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
        *end++ = "0123456789abcdef"[number >> shift & 15];
    return hex;
}

NumberText text_decimal(double number, int decimals)
{
    char format[8] = {'%', '.', (char)('0' + CLAMP(decimals, 0, 9)), 'f'};
    if (fabs(number) >= 1e20)
        format[3] = 'e';
    NumberText decimal;
    g_ascii_formatd(decimal.text, sizeof decimal.text, format, number);
    return decimal;
}

char *text_squeeze(char *text)
{
    char *end = text;
    for (const char *at = text; *at; at++)
        if (!g_ascii_isspace(*at) || (end > text && end[-1] != ' '))
            *end++ = g_ascii_isspace(*at) ? ' ' : *at;
    *end = '\0';
    return g_strchomp(text);
}

NumberText text_figure(double figure, bool is_percent)
{
    int decimals = figure > 0 ? 2 - (int)floor(log10(figure)) : 0;
    if (is_percent)
        decimals = figure > 0 && figure < 0.005 ? decimals - 2 : 2;
    NumberText number = decimals > 0 || figure > 1e18 ? text_decimal(figure, decimals)
                                                      : text_grouped(llround(figure));
    g_strlcat(number.text, is_percent ? "%" : "", sizeof number.text);
    return number;
}

bool text_to_whole(const char *text, unsigned radix, uint64_t *number)
{
    /* GLib's first parse sets up a locale. If threads race there, errno reads as a failure. */
    g_ascii_strtoull("0", NULL, 10);
    guint64 value;
    if (!g_ascii_string_to_unsigned(text, radix, 0, UINT64_MAX, &value, NULL))
        return false;
    *number = value;
    return true;
}
