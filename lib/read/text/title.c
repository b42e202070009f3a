#include "read/text/title.h"

#include "read/text/preamble.h"
#include "read/text/wrap.h"

enum { LONGEST_TITLE = 48, MOST_TITLE_WORDS = 6 };

static Word undecorated(const Line *line)
{
    static const char decoration[] = " \t#=*-_~`'\":[]";
    const char *start = line->text + strspn(line->text, decoration);
    const char *end = line->text + line->length;
    while (end > start && strchr(decoration, end[-1]))
        end--;
    return word_between(start, end);
}

static bool is_title(Word text)
{
    size_t words = 0;
    for (const char *at = text.start; at < word_end(text) && word_next(&at).length;)
        words++;
    return text.length && text.length <= LONGEST_TITLE && words <= MOST_TITLE_WORDS &&
           !strchr(".,;?!", word_end(text)[-1]) && !word_is(word_last(text), "wrote") &&
           !memmem(text.start, text.length, ": ", 2);
}

/* A command, or what the profiler prints above its table, may stand under the title. */
static bool leads_to_table(const Line *line)
{
    Word text = undecorated(line), first = word_first(text.start);
    return !text.length || line_is_ellipsis(line) ||
           word_among(first, "$ % sudo perf opreport opannotate") || strstr(line->text, "$ ") ||
           (*skip_blanks(line->text) == '#' && !is_title(text));
}

char *title_take(Lines *lines, uint64_t previous_end, uint64_t table)
{
    g_autoptr(Preamble) preamble = preamble_new();
    GString *title = g_string_new(NULL);
    for (const Line *line; (line = lines_peek(lines, 0)) && line->number < table;) {
        if (preamble_read(preamble, lines))
            continue;
        if (!leads_to_table(line)) {
            Word text = undecorated(line);
            /* A word alone within the table before is a frame, or the rest of a wrapped row. */
            bool is_apart = line->number >= previous_end || *line->text == '#' ||
                            line->text[line->length - 1] == ':';
            g_string_truncate(title, 0);
            if (is_apart && is_title(text) && !line_resembles_row(line))
                g_string_append_len(title, text.start, text.length);
        }
        lines_skip(lines, 1);
    }
    return g_string_free(title, FALSE);
}
