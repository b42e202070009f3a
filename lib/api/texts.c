/* A result line by line, with what each line is about. */
#include "api/handles.h"
#include "base/text.h"
#include "write/text.h"

typedef struct {
    char *text;
    Tone tone;
    const char *part;
    Topic topic;
} ExportedLine;

struct hl_text {
    GArray *lines;
    StringPool *strings;
};

static const char *const tone_names[] = {
    [TONE_PLAIN] = "plain",     [TONE_FAINT] = "faint",   [TONE_HOT] = "hot",
    [TONE_GOOD] = "good",       [TONE_BAD] = "bad",       [TONE_TITLE] = "title",
    [TONE_HEADING] = "heading", [TONE_SOURCE] = "source",
};

static void exported_line_clear(void *data)
{
    ExportedLine *line = data;
    g_free(line->text);
    topic_clear(&line->topic);
}

hl_text *hl_result_text(const hl_result *result, const hl_options *options)
{
    hl_text *text = g_new(hl_text, 1);
    *text = (hl_text){g_array_new(FALSE, FALSE, sizeof(ExportedLine)), string_pool_new()};
    g_array_set_clear_func(text->lines, exported_line_clear);
    g_autoptr(GArray) lines = text_of_result(result->result, &options->style);
    for (guint i = 0; i < lines->len; i++) {
        TextLine *line = &g_array_index(lines, TextLine, i);
        ExportedLine exported = {g_steal_pointer(&line->text), line->tone,
                                 line->table ? string_pool_keep(text->strings, line->table->name)
                                             : "summary"};
        if (line->topic)
            exported.topic = (Topic){g_strdupv(line->topic->where), g_strdupv(line->topic->facts)};
        g_array_append_val(text->lines, exported);
    }
    return text;
}

static const ExportedLine *line_at(const hl_text *text, size_t line)
{
    static const ExportedLine none = {0};
    return line < text->lines->len ? &g_array_index(text->lines, ExportedLine, line) : &none;
}

const char *hl_text_line(const hl_text *text, size_t line)
{
    return line_at(text, line)->text;
}

const char *hl_text_fact(const hl_text *text, size_t line, const char *name)
{
    const ExportedLine *at = line_at(text, line);
    if (at->text && g_str_equal(name, "tone"))
        return tone_names[at->tone];
    return g_str_equal(name, "part") ? at->part : g_environ_getenv(at->topic.facts, name);
}

const char *const *hl_text_where(const hl_text *text, size_t line)
{
    static const char *const none[] = {NULL};
    return (const char *const *)line_at(text, line)->topic.where ?: none;
}

void hl_text_free(hl_text *text)
{
    if (!text)
        return;
    g_array_unref(text->lines);
    string_pool_free(text->strings);
    g_free(text);
}

char *hl_printable(const char *name, const hl_options *options)
{
    return text_adapt(&options->style, text_printable(name));
}
