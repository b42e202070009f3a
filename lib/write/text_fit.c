/* Making text fit a width and a character set. */
#include "write/text.h"

#include <string.h>

#define ELLIPSIS ".."

static size_t character_width(const char *at)
{
    if ((guchar)*at < 0x80)
        return 1;
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

/* With look-alikes for the characters that hotlock itself draws with. */
static char *text_to_ascii(const char *text)
{
    static const char *const look_alikes[][2] = {
        {"┌", ","},  {"└", "`"},   {"├", "|"}, {"│", "|"}, {"─", "-"}, {"±", "+-"},
        {"→", "->"}, {"…", "..."}, {"×", "x"}, {"µ", "u"}, {"▁", "_"}, {"▂", "."},
        {"▃", ":"},  {"▄", "-"},   {"▅", "="}, {"▆", "+"}, {"▇", "*"}, {"█", "#"},
    };
    GString *ascii = g_string_new(NULL);
    for (; *text; text = g_utf8_next_char(text)) {
        if ((guchar)*text < 0x80) {
            g_string_append_c(ascii, *text);
            continue;
        }
        size_t i = 0;
        while (i < G_N_ELEMENTS(look_alikes) && !g_str_has_prefix(text, look_alikes[i][0]))
            i++;
        if (i < G_N_ELEMENTS(look_alikes))
            g_string_append(ascii, look_alikes[i][1]);
        else
            g_string_append_printf(ascii, "\\u%04x", g_utf8_get_char(text));
    }
    return g_string_free(ascii, FALSE);
}

char *text_adapt(const Style *style, char *text)
{
    if ((style->unicode && !style->width) || g_str_is_ascii(text))
        return text;
    g_autofree char *original = text;
    return text_to_ascii(original);
}

/* The end of the longest start of a text that fits. */
static const char *fitting_end(const char *text, size_t width)
{
    for (size_t used = 0; *text && (used += character_width(text)) <= width;)
        text = g_utf8_next_char(text);
    return text;
}

/* At depth 1, "map<int, pair<a, b>>" becomes "map<int, pair<..>>". NULL if brackets do not pair. */
static char *without_arguments_below(const char *name, int deepest)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at && depth >= 0; at++) {
        if (depth == 0 && g_str_has_prefix(at, "::operator"))
            return g_strconcat(kept->str, at, NULL);
        depth -= *at == '>';
        if (depth <= deepest)
            g_string_append_c(kept, *at);
        if (*at == '<' && depth++ == deepest)
            g_string_append(kept, ELLIPSIS);
    }
    return depth ? NULL : g_string_free(g_steal_pointer(&kept), FALSE);
}

static char *abbreviate(const char *name, size_t width)
{
    enum { DEEPEST_KEPT = 2 };
    char *shorter = g_strdup(name);
    for (int deepest = DEEPEST_KEPT; deepest >= 0 && text_width(shorter) > width; deepest--) {
        g_free(shorter);
        shorter = without_arguments_below(name, deepest) ?: g_strdup(name);
    }
    return shorter;
}

char *text_shorten(const char *given, size_t width, bool is_name)
{
    g_autofree char *text = is_name ? abbreviate(given, width) : g_strdup(given);
    size_t whole = text_width(text);
    if (whole <= width)
        return g_steal_pointer(&text);
    size_t room = width - MIN(width, strlen(ELLIPSIS)), tail_room = is_name ? room * 2 / 5 : 0;
    const char *tail = text;
    for (; whole > tail_room; tail = g_utf8_next_char(tail))
        whole -= character_width(tail);
    return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(fitting_end(text, room - tail_room) - text),
                           text, tail);
}

GPtrArray *text_wrap(const char *text, size_t width)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (const char *indent = ""; *text || lines->len == 0; indent = "  ") {
        const char *end = fitting_end(text, width - strlen(indent)), *space = end;
        while (*end && space > text && *space != ' ')
            space--;
        end = space > text ? space : end;
        g_ptr_array_add(lines, g_strdup_printf("%s%.*s", indent, (int)(end - text), text));
        text = end + strspn(end, " ");
    }
    return lines;
}
