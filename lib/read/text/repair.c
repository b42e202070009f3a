#include "read/text/repair.h"

#include <string.h>

enum { ESCAPE = 0x1b, SUBSTITUTE = 0x1a, LATIN1_SPACE = 0xa0 };

static bool starts_with(const char *at, const char *end, const char *prefix)
{
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

/* Escapes that mail is full of, unlike the "=12" of "pid=1234". */
static bool is_telling_escape(const char *at, const char *end)
{
    static const char *const escapes[] = {"=3D",  "=09", "=A0",   "=C2=",  "=C3=", "=E2=",
                                          "=EF=", "=0D", "=20\n", "=20\r", "=20=", "=01"};
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        if (starts_with(at, end, escapes[i]))
            return at + 3 == end || at[1] != '0' || !g_ascii_isdigit(at[3]) || at[2] != '1';
    return false;
}

/* Unlike the end of "total =" or "operator=", a soft break comes where the line is full. */
static bool is_soft_break(const char *line, const char *at, const char *end)
{
    if (at + 1 == end || (at[1] != '\n' && at[1] != '\r') || at - line < 16 || at[-1] == '=')
        return false;
    if (memmem(at - 10, 10, "operator", 8))
        return false;
    return at[-1] != ' ' || (at - line >= 70 && at - line <= 80);
}

bool is_quoted_printable(const char *text, size_t size)
{
    static const char header[] = "Encoding: quoted-printable";
    const char *end = text + size, *line = text;
    size_t telling = 0, impossible = 0;
    for (const char *at = text; at < end; at++) {
        if (*at == '\n')
            line = at + 1;
        else if (*at == '=' && (is_telling_escape(at, end) || is_soft_break(line, at, end)))
            telling++;
        else if (*at == '=' && end - at > 2 && !g_ascii_isxdigit(at[1]) && at[1] != '\n' &&
                 at[1] != '\r')
            impossible++;
    }
    return telling > impossible || (telling && memmem(text, size, header, strlen(header)));
}

bool is_quoted_after_encoding(const char *text, size_t size)
{
    bool is_continued = false;
    unsigned quotes, previous = 0;
    for (const char *end; (end = memchr(text, '\n', size));
         size -= end + 1 - text, text = end + 1) {
        quoting_length(text, &quotes);
        if (is_continued && quotes < previous)
            return false;
        previous = quotes;
        is_continued = end - text > 2 && end[-1 - (end[-1] == '\r')] == '=';
    }
    return true;
}

bool is_double_spaced(const char *text, size_t size)
{
    size_t count = 0;
    for (const char *end; (end = memchr(text, '\n', size));
         size -= end + 1 - text, text = end + 1) {
        bool is_empty = text + strspn(text, "\r") == end;
        if (count % 2 ? !is_empty : is_empty && !count)
            return false;
        count++;
    }
    return count >= 6;
}

static bool is_escape_digit(char character)
{
    return g_ascii_isxdigit(character) && !g_ascii_islower(character);
}

bool decode_quoted_printable(GString *text, size_t start)
{
    size_t end = text->len, kept = start;
    while (end > start && text->str[end - 1] == '\r')
        end--;
    bool soft_break = end > start && text->str[end - 1] == '=';
    end -= soft_break;
    for (size_t at = start; at < end; at++) {
        const char *escape = text->str + at;
        char character = *escape;
        if (character == '=' && is_escape_digit(escape[1]) && is_escape_digit(escape[2])) {
            character = g_ascii_xdigit_value(escape[1]) << 4 | g_ascii_xdigit_value(escape[2]);
            at += 2;
        }
        text->str[kept++] = character;
    }
    g_string_truncate(text, kept);
    return soft_break;
}

static size_t colour_length(const char *text)
{
    if (text[0] != ESCAPE || text[1] != '[')
        return 0;
    size_t length = 2 + strspn(text + 2, "0123456789;");
    return text[length] && strchr("mKHJ", text[length]) ? length + 1 : 0;
}

static bool is_invisible(gunichar character)
{
    return character == 0xfeff || character == 0x200b || character == 0x2060 || character == 0xad;
}

/* Copies one character, repaired, to `*kept`, which is never past it. Returns its length. */
static size_t repair_character(const char *at, const char *end, char **kept)
{
    size_t colour = colour_length(at);
    if (colour)
        return colour;
    gunichar character = g_utf8_get_char_validated(at, end - at);
    bool valid = g_unichar_validate(character);
    size_t length = valid ? (size_t)g_unichar_to_utf8(character, NULL) : 1;
    if (!*at) {
        *(*kept)++ = SUBSTITUTE;
    } else if (valid ? character != '\t' && g_unichar_isspace(character)
                     : (unsigned char)*at == LATIN1_SPACE) {
        *(*kept)++ = ' ';
    } else if (!is_invisible(character)) {
        memmove(*kept, at, length);
        *kept += length;
    }
    return length;
}

static bool is_plain(char character)
{
    return (unsigned char)(character - ' ') < 0x5f || character == '\t';
}

/* Blanks, the scroll bar of perf's browser, and the end of a Markdown block. */
static size_t trailing_length(const char *start, const char *end)
{
    static const char *const endings[] = {" ", "\t", "\x1a", "▒", "◆", "```"};
    if (end > start && g_ascii_isalnum(end[-1]))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        size_t length = strlen(endings[i]);
        if ((size_t)(end - start) >= length && starts_with(end - length, end, endings[i]))
            return length;
    }
    return 0;
}

bool is_wrapped_scroll_bar(const char *text)
{
    text += strspn(text, "> ");
    if (!g_str_has_prefix(text, "▒") && !g_str_has_prefix(text, "◆"))
        return false;
    text += strlen("▒");
    return !text[strspn(text, " \r")];
}

void repair_characters(GString *text)
{
    const char *end = text->str + text->len;
    char *kept = text->str;
    while (is_plain(*kept))
        kept++;
    for (const char *at = kept; at < end;)
        if (is_plain(*at))
            *kept++ = *at++;
        else
            at += repair_character(at, end, &kept);
    for (size_t length; (length = trailing_length(text->str, kept));)
        kept -= length;
    g_string_truncate(text, kept - text->str);
    if (starts_with(text->str, kept, "```"))
        g_string_erase(text, 0, 3);
}

size_t quoting_length(const char *text, unsigned *quotes)
{
    size_t length = 0;
    for (*quotes = 0;; ++*quotes) {
        size_t at = length;
        while (text[at] == ' ' && at - length < 4)
            at++;
        if (text[at] != '>')
            return length + (*quotes && text[length] == ' ');
        length = at + 1;
    }
}
