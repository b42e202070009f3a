/* Opening profiles, and asking them questions. */
#include "api/handles.h"
#include "base/error.h"
#include "events/events.h"

const char *hl_version(void)
{
    return HOTLOCK_VERSION;
}

static Query query_of(const hl_options *options)
{
    Query query = options->query;
    query.wants = style_format(&options->style)->wants;
    return query;
}

/* Everything that reading needs, but for what to keep. The profile has no analysis yet. */
static hl_profile *prepare(const hl_options *options, ReadRequest *request, GError **error)
{
    ImageStore *store = image_store_new(&options->search, error);
    if (!store)
        return NULL;
    hl_profile *profile = g_new(hl_profile, 1);
    *profile = (hl_profile){store, file_set_ref(image_store_inputs(store))};
    *request = (ReadRequest){options->read, 0, store, options->progress, profile->inputs};
    return profile;
}

void hl_profile_free(hl_profile *profile)
{
    if (!profile)
        return;
    analysis_free(profile->analysis);
    image_store_free(profile->store);
    file_set_unref(profile->inputs);
    g_free(profile);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(hl_profile, hl_profile_free)

static bool is_strict_enough(const hl_options *options, const Diagnostics *diagnostics,
                             GError **error)
{
    for (size_t i = 0; options->strict && i < diagnostics_count(diagnostics); i++)
        if (diagnostics_at(diagnostics, i)->severity == SEVERITY_LOSS)
            return failure(error, "%s (--strict)", diagnostics_at(diagnostics, i)->text);
    return true;
}

static hl_profile *open_profile(const char *const *paths, size_t count, const hl_options *options,
                                GError **error)
{
    ReadRequest request;
    g_autoptr(hl_profile) profile =
        count > 0 || misuse(error, "no input was named") ? prepare(options, &request, error) : NULL;
    if (!profile)
        return NULL;
    Query query = query_of(options);
    request.keep = options->keep_all ? KEEP_ALL : query_needs(&query);
    request.functions = query.functions;
    if (!query.functions && (g_str_equal(paths[0], "-") || read_is_binary_profile(paths[0])))
        image_store_expect_kernel(profile->store);
    profile->analysis = analysis_open(paths, count, &request, error);
    if (!profile->analysis || !is_strict_enough(options, profile->analysis->diagnostics, error))
        return NULL;
    return g_steal_pointer(&profile);
}

hl_profile *hl_profile_open(const char *const *paths, size_t count, const hl_options *options,
                            hl_error **error)
{
    g_autoptr(GError) failure = NULL;
    hl_profile *profile = open_profile(paths, count, options, &failure);
    if (!profile)
        error_export(failure, error);
    return profile;
}

/* Takes `result`, or the failure that came in its place. */
static hl_result *conclude(Result *result, GError *failure, const hl_profile *profile,
                           const hl_options *options, hl_error **error)
{
    /* A file that changed is also the likeliest cause of any other failure. */
    GError *change = NULL;
    if (profile && !image_store_check_files(profile->store, &change)) {
        g_clear_error(&failure);
        failure = change;
    } else if (result && is_strict_enough(options, result->diagnostics, &failure)) {
        return result_export(result, profile->inputs, options->verbose);
    }
    result_free(result);
    error_export(failure, error);
    g_error_free(failure);
    return NULL;
}

hl_result *hl_query(hl_profile *profile, const hl_options *options, hl_error **error)
{
    GError *failure = NULL;
    Query query = query_of(options);
    Result *result = analysis_answer(profile->analysis, &query, &failure);
    return conclude(result, failure, profile, options, error);
}

hl_result *hl_diff(const char *const *variants, size_t count, const hl_options *options,
                   hl_error **error)
{
    GError *failure = NULL;
    ReadRequest request;
    Query query = query_of(options);
    g_autoptr(hl_profile) shared = style_suits(&options->style, "diff", &failure)
                                       ? prepare(options, &request, &failure)
                                       : NULL;
    for (size_t i = 0; shared && i < count; i++)
        file_set_add_path(shared->inputs, variants[i]);
    Result *result =
        shared ? diff_variants(variants, count, &options->diff, &query, &request, &failure) : NULL;
    return conclude(result, failure, shared, options, error);
}

hl_result *hl_suggest(void)
{
    Result *result = result_new("report");
    Table *rows = result_add_table(result, "suggestions", FOR_MACHINES);
    table_add_columns(rows, (const Column[]){{"goal"}, {"command"}, {"remark"}}, 3);
    g_autoptr(GArray) suggestions = event_suggestions(rows->strings);
    for (guint i = 0; i < suggestions->len; i++) {
        const Suggestion *suggestion = &g_array_index(suggestions, Suggestion, i);
        table_add_row(rows);
        table_set_text(rows, "goal", suggestion->goal);
        table_set_text(rows, "command", suggestion->command);
        table_set_text(rows, "remark", suggestion->remark);

        Table *section = result_add_table(result, "suggestion", FOR_PEOPLE);
        table_set_title(section, "For %s", suggestion->goal);
        table_add_note(section, "  %s", suggestion->command ?: "not on this machine");
        if (suggestion->remark)
            table_add_note(section, "  (%s)", suggestion->remark);
    }
    return result_export(result, NULL, false);
}
