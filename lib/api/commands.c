/* The questions that the commands ask. */
#include "api/handles.h"
#include "base/error.h"
#include "events/events.h"

const char *hl_version(void)
{
    return HOTLOCK_VERSION;
}

/* Takes `result`, or the failure that came in its place. */
static hl_result *conclude(Result *result, GError *failure, ImageStore *store,
                           const hl_options *options, hl_error **error)
{
    /* A file that changed is also the likeliest cause of any other failure. */
    GError *change = NULL;
    if (store && !image_store_check_files(store, &change)) {
        g_clear_error(&failure);
        failure = change;
    } else if (result && options_allow(options, result->diagnostics, &failure)) {
        return result_export(result, image_store_inputs(store), options->verbose);
    }
    result_free(result);
    error_export(failure, error);
    g_error_free(failure);
    return NULL;
}

hl_result *hl_query(hl_profile *profile, const hl_options *options, hl_error **error)
{
    GError *failure = NULL;
    View view = options_view(options);
    g_autoptr(Analysis) analysis =
        analysis_new(profile->profile, profile->store, options->read.jobs);
    if (profile->profile->is_for_pack)
        misuse(&failure, "%s was opened with \"for-pack\", and so answers no query",
               profile->profile->origin.name);
    Result *result = !failure && image_store_check_files(profile->store, &failure) &&
                             profile_suits(profile, options, view_needs(&view), &failure)
                         ? view_answer(analysis, &view, &failure)
                         : NULL;
    return conclude(result, failure, profile->store, options, error);
}

const char *hl_profile_event(const hl_profile *profile, size_t index)
{
    const Profile *read = profile->profile;
    for (EventId id = 0; id < read->events->len; id++) {
        const Event *event = profile_event(read, id);
        if (!event->is_helper && profile_total(read, id).period && index-- == 0)
            return event->name;
    }
    return NULL;
}

hl_result *hl_diff(const char *const *variants, size_t count, const hl_options *options,
                   hl_error **error)
{
    GError *failure = NULL;
    g_autoptr(ImageStore) store = style_suits(&options->style, "diff", &failure)
                                      ? image_store_new(&options->search, &failure)
                                      : NULL;
    if (!store)
        return conclude(NULL, failure, NULL, options, error);
    View view = options_view(options);
    ReadRequest request = options_request(options, store);
    for (size_t i = 0; i < count; i++)
        file_set_add_path(request.inputs, variants[i]);
    Result *result = view_diff(variants, count, &options->diff, &view, &request, &failure);
    return conclude(result, failure, store, options, error);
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
