#include "runs/output.h"

#include "base/file.h"
#include "read/text/lines.h"

/* Mail wraps a line with a long label anywhere in "LABEL tps = FIGURE". */
static bool was_wrapped(const Line *line, const Line *next)
{
    return next && (g_str_has_suffix(line->text, "tps =") ||
                    (g_str_has_suffix(line->text, "tps") && *next->text == '='));
}

Output *output_new(const char *text, size_t size)
{
    g_autoptr(Lines) lines = lines_from_buffer(text, size);
    GPtrArray *texts = g_ptr_array_new();
    GArray *places = g_array_new(FALSE, FALSE, sizeof(LinePlace));
    for (const Line *line; (line = lines_peek(lines, 0)); lines_skip(lines, 1)) {
        const Line *next = lines_peek(lines, 1);
        g_ptr_array_add(texts, was_wrapped(line, next)
                                   ? g_strconcat(line->text, " ", next->text, NULL)
                                   : g_strdup(line->text));
        g_array_append_vals(places, &(LinePlace){line->number, line->quotes}, 1);
    }
    g_ptr_array_add(texts, NULL);
    Output *output = g_new(Output, 1);
    *output =
        (Output){(char **)g_ptr_array_free(texts, FALSE), (void *)g_array_free(places, FALSE)};
    return output;
}

Output *output_read(const char *path, GError **error)
{
    size_t size;
    g_autofree char *text = file_read_regular(path, LARGEST_RUN_OUTPUT, &size, error);
    return text ? output_new(text, size) : NULL;
}

void output_free(Output *output)
{
    if (!output)
        return;
    g_strfreev(output->lines);
    g_free(output->places);
    g_free(output);
}
