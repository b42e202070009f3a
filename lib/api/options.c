#include "api/handles.h"
#include "base/error.h"

static const Option own_options[] = {
    {"keep-all", OPTION_FLAG, offsetof(hl_options, keep_all)},
    {"strict", OPTION_FLAG, offsetof(hl_options, strict)},
    {"verbose", OPTION_FLAG, offsetof(hl_options, verbose)},
    {NULL},
};

static const struct {
    const Option *table;
    size_t offset;
} parts[] = {
    {own_options, 0},
    {read_options, offsetof(hl_options, read)},
    {image_search_options, offsetof(hl_options, search)},
    {query_options, offsetof(hl_options, query)},
    {diff_options, offsetof(hl_options, diff)},
    {style_options, offsetof(hl_options, style)},
};

hl_options *hl_options_new(void)
{
    return g_new0(hl_options, 1);
}

static bool set(hl_options *options, const char *name, const char *value, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const Option *option = option_find(parts[i].table, name);
        if (option)
            return option_set(option, (char *)options + parts[i].offset, value, error);
    }
    return misuse(error, "there is no option '%s'", name);
}

bool hl_options_set(hl_options *options, const char *name, const char *value, hl_error **error)
{
    g_autoptr(GError) failure = NULL;
    return set(options, name, value, &failure) || error_export(failure, error);
}

void hl_options_set_progress(hl_options *options,
                             void (*report)(const char *activity, double done, void *data),
                             void *data)
{
    options->progress = (Progress){report, data};
}

void hl_options_free(hl_options *options)
{
    for (size_t i = 0; options && i < G_N_ELEMENTS(parts); i++)
        options_clear(parts[i].table, (char *)options + parts[i].offset);
    g_free(options);
}
