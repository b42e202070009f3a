#include "api/handles.h"
#include "base/error.h"

static const Option own_options[] = {
    {"keep-all", OPTION_FLAG, offsetof(hl_options, keep_all)},
    {"for-pack", OPTION_FLAG, offsetof(hl_options, for_pack)},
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
    {query_options, offsetof(hl_options, view.query)},
    {view_options, offsetof(hl_options, view)},
    {diff_options, offsetof(hl_options, diff)},
    {style_options, offsetof(hl_options, style)},
};

hl_options *hl_options_new(void)
{
    hl_options *options = g_new0(hl_options, 1);
    options->reading = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return options;
}

/* How many threads read makes no difference to what is read. */
static bool says_how_to_read(const Option *table, const Option *option)
{
    return (table == read_options && !g_str_equal(option->name, "jobs")) ||
           table == image_search_options;
}

static void note_reading(hl_options *options, const Option *option, const char *value)
{
    const char *earlier =
        option->kind == OPTION_TEXTS ? g_hash_table_lookup(options->reading, option->name) : NULL;
    g_hash_table_insert(options->reading, (char *)option->name,
                        g_strconcat(earlier ?: "", value, "\n", NULL));
}

static bool set(hl_options *options, const char *name, const char *value, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const Option *option = option_find(parts[i].table, name);
        if (!option)
            continue;
        if (!option_set(option, (char *)options + parts[i].offset, value, error))
            return false;
        if (says_how_to_read(parts[i].table, option))
            note_reading(options, option, value);
        return true;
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
    if (!options)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        options_clear(parts[i].table, (char *)options + parts[i].offset);
    g_hash_table_unref(options->reading);
    g_free(options);
}

View options_view(const hl_options *options)
{
    View view = options->view;
    view.wants = style_format(&options->style)->wants;
    return view;
}

ReadRequest options_request(const hl_options *options, ImageStore *store)
{
    return (ReadRequest){options->read, .store = store, options->progress,
                         image_store_inputs(store), .interval = options->view.query.interval};
}

bool options_allow(const hl_options *options, const Diagnostics *diagnostics, GError **error)
{
    for (size_t i = 0; options->strict && i < diagnostics_count(diagnostics); i++)
        if (diagnostics_at(diagnostics, i)->severity == SEVERITY_LOSS)
            return failure(error, "%s (--strict)", diagnostics_at(diagnostics, i)->text);
    return true;
}
