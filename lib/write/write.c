#include "write/write.h"

#include "base/error.h"

#include <errno.h>
#include <unistd.h>

enum { NARROWEST = 40 };

static const OutputFormat *const formats[] = {
    &text_output, &markdown_output, &tsv_output,    &csv_output,
    &json_output, &html_output,     &folded_output, &pprof_output,
};

static bool parse_format(const char *value, void *field, GError **error)
{
    const char *names[G_N_ELEMENTS(formats) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        names[i] = formats[i]->name;
    int choice = option_choose(value, names, error);
    if (choice >= 0)
        *(const OutputFormat **)field = formats[choice];
    return choice >= 0;
}

static bool check_width(const char *value, G_GNUC_UNUSED void *field, GError **error)
{
    unsigned width;
    return option_parse_number(value, &width, error) &&
           (width == 0 || width >= NARROWEST ||
            misuse(error, "tables need at least %d columns", NARROWEST));
}

const Option style_options[] = {
    {"format", OPTION_PARSED, offsetof(Style, format), parse_format},
    {"width", OPTION_NUMBER, offsetof(Style, width), check_width},
    {"terminal-width", OPTION_NUMBER, offsetof(Style, terminal_width), check_width},
    {"color", OPTION_FLAG, offsetof(Style, color)},
    {"unicode", OPTION_FLAG, offsetof(Style, unicode)},
    {"scrolls", OPTION_FLAG, offsetof(Style, scrolls)},
    {NULL},
};

bool style_suits(const Style *style, const char *command, GError **error)
{
    const OutputFormat *format = style_format(style);
    return !format->is_stacks || g_str_equal(command, "report") ||
           misuse(error, "--format %s holds the stacks of one profile; use it with hotlock-report",
                  format->name);
}

static bool can_write(const Result *result, const Style *style, FILE *stream, GError **error)
{
    const OutputFormat *format = style_format(style);
    if (!style_suits(style, result->command, error))
        return false;
    if (format->is_stacks && !result->call_tree)
        return misuse(error, "--format %s needs the stacks of a profile, and this result has none",
                      format->name);
    return !format->is_binary || !isatty(fileno(stream)) ||
           misuse(error, "--format %s is binary; name a file with -o, or redirect the output",
                  format->name);
}

bool write_result(const Result *result, const Style *style, FILE *stream, const char *name,
                  GError **error)
{
    if (!can_write(result, style, stream, error) ||
        !style_format(style)->write(result, style, stream, error))
        return false;
    return (fflush(stream) == 0 && !ferror(stream)) ||
           failure(error, "%s: %s", name, g_strerror(errno));
}
