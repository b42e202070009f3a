#include "read/text/wrap.h"

/* The fewest columns at which mailers wrap, and the most bytes that a rejoined name may have. */
enum { NARROWEST_WRAP = 56, LONGEST_NAME = 1 << 16 };

bool name_is_open(const char *name)
{
    long round = 0, angle = 0;
    for (const char *at = name; *at; at++) {
        if (*at == 'o' && strncmp(at, "operator", 8) == 0)
            at += 7 + strspn(at + 8, "<>-=");
        else if (*at == '(' || *at == '[' || *at == '{')
            round++;
        else if (*at == ')' || *at == ']' || *at == '}')
            round--;
        else if (*at == '<' || (*at == '>' && at > name && at[-1] != '-'))
            angle += *at == '<' ? 1 : -1;
    }
    return round > 0 || angle > 0;
}

void wrap_join(GString *row, const Line *line, unsigned quotes)
{
    /* The "> >" that closes a template is not quoting. */
    const char *text = line->quotes > quotes ? line->quoted : line->text;
    for (unsigned i = 0; line->quotes > quotes && i < quotes; i++)
        text = strchr(text, '>') + 1;
    /* A quoted row may be wrapped later, and then the rest of it is not quoted. */
    bool closes = text > line->quoted && text[-1] == '>' && (*text == ',' || *text == ':');
    if (closes || (line->follows_unquoted && name_is_open(row->str)))
        text = line->quoted;
    g_string_append_c(row, '\n');
    g_string_append(row, skip_blanks(text));
}

static bool could_have_wrapped(const char *row, Word next)
{
    const char *seam = strrchr(row, '\n');
    return seam || column_of(row, row + strlen(row)) + 1 + next.length >= NARROWEST_WRAP;
}

bool name_continues(const char *row, const Line *line)
{
    static const char never_last[] = "void int long short char bool boolean byte float double "
                                     "unsigned operator thunk non-virtual virtual to for "
                                     "anonymous symbol from section global constructors keyed";
    Word text = word_of(row), first = word_first(line->text), last = word_last(text);
    if (!*line->quoted || text.length > LONGEST_NAME || name_unmarked(text).length < text.length)
        return false;
    const char *semicolon = memrchr(last.start, ';', last.length); /* of folded stacks */
    if (semicolon)
        last = word_between(semicolon + 1, word_end(last));
    if (name_is_open(row))
        return first.length || strchr(row, '<');
    if (*first.start == '<' && (word_chop(&last, "operator<") || word_chop(&last, "operator<<")))
        return true;
    if (word_among(first, "const volatile & && [self] [clone (deleted) (inlined)") ||
        g_str_has_prefix(first.start, "const;"))
        return true;
    if (!first.length || !could_have_wrapped(row, first))
        return false;
    /* What stands before a space in a signature is a type, and what follows is qualified. */
    const char *bracket = memchr(first.start, '(', first.length);
    bool is_qualified = memmem(first.start, first.length, "::", 2) ||
                        (bracket && memchr(first.start, '.', bracket - first.start));
    return word_among(last, never_last) ||
           (is_qualified && !word_chop(&last, ")") && (word_has_any(last, ".:<*&[") || bracket));
}

Word name_unmarked(Word name)
{
    static const char *const marks[] = {"<-", "<=", "<<", "!!", "**", "^^", "???", "←"};
    for (size_t at = 1; at + 2 <= name.length; at++) {
        if (!is_blank(name.start[at - 1]) || g_ascii_isalnum(name.start[at]))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
            if (strncmp(name.start + at, marks[i], strlen(marks[i])) == 0 &&
                !(marks[i][1] == '-' && g_ascii_isdigit(name.start[at + 2])))
                return word_between(name.start, name.start + at);
    }
    return name;
}

bool line_is_ellipsis(const Line *line)
{
    Word text = word_between(line->text, line->text + line->length);
    if (!text.length || text.length > 60)
        return false;
    if (strspn(text.start, ".:[]()<>… \t") >= text.length)
        return strchr(text.start, '.') || strstr(text.start, "…");
    return strchr("[(<.-", *text.start) &&
           (strstr(text.start, "...") || strstr(text.start, "snip") || strstr(text.start, "SNIP") ||
            strstr(text.start, "omitted") || strstr(text.start, "8<"));
}

bool is_precise_percent(Word word)
{
    Decimal percent;
    return word_percent(word, &percent) && percent.rounding < 1e-4;
}

bool holds_figures(const char *text)
{
    uint64_t count;
    for (Word word; (word = word_next(&text)).length;)
        if (word_count(word, &count) && is_precise_percent(word_first(text)))
            return true;
    return false;
}

static bool has_symbol_marker(const char *text)
{
    return strstr(text, " [.] ") || strstr(text, " [k] ");
}

/* A row of perf report, whatever a poster has put before it. */
static bool has_percent_and_symbol(const char *text)
{
    const char *sign = strstr(text, "% ");
    return sign && sign > text && g_ascii_isdigit(sign[-1]) && has_symbol_marker(sign);
}

bool line_resembles_row(const Line *line)
{
    const char *at = line->text;
    Word first = word_next(&at), second = word_next(&at);
    Decimal percent;
    uint64_t count;
    if (has_percent_and_symbol(line->text))
        return true;
    if (word_chop(&first, ":"))
        return false;
    Word last = word_last(word_of(line->text));
    if (word_chop(&first, ";")) /* folded stacks with spaces, or prose or source code */
        return strchr(second.start, ';') && word_count(last, &count) && !strpbrk(at, "=+-");
    if (word_has_any(first, ";"))
        return g_ascii_isdigit(*last.start);
    if (is_precise_percent(second) ||
        (word_count(second, &count) && is_precise_percent(word_first(at))))
        return true;
    /* "1." numbers a paragraph, and "4711.jo" is a name. */
    if (!g_ascii_isdigit(*first.start) ||
        (word_has_any(first, ".)") && !word_has_any(first, "%") && !word_decimal(first, &percent)))
        return false;
    return word_percent(second, &percent) || second.start - word_end(first) > 1 ||
           has_symbol_marker(at);
}
