/* Opening a profile, and telling which options it can then be asked with. */
#include "analysis/open.h"
#include "api/handles.h"
#include "base/error.h"
#include "view/breakdowns.h"

void hl_profile_free(hl_profile *profile)
{
    if (!profile)
        return;
    profile_free(profile->profile);
    image_store_free(profile->store);
    g_hash_table_unref(profile->reading);
    g_strfreev(profile->catalogues);
    g_free(profile);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(hl_profile, hl_profile_free)

static void copy_value(void *name, void *value, void *copy)
{
    g_hash_table_insert(copy, name, g_strdup(value));
}

static hl_profile *open_profile(const char *const *paths, size_t count, const hl_options *options,
                                GError **error)
{
    View view = options_view(options);
    g_autoptr(hl_profile) opened = g_new(hl_profile, 1);
    *opened = (hl_profile){.reading = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                           .catalogues = g_strdupv(view.query.lock_files.catalogues)};
    g_hash_table_foreach(options->reading, copy_value, opened->reading);
    if (!(opened->store = image_store_new(&options->search, error)))
        return NULL;
    ReadRequest request = options_request(options, opened->store);
    request.keep = options->keep_all || options->for_pack ? KEEP_ALL : view_needs(&view);
    request.is_for_pack = options->for_pack && !options->keep_all;
    request.keep |= view_has_timeline(&view) ? KEEP_TIME : 0;
    request.keep_for_locks = view_is_overview(&view) ? KEEP_TIME | KEEP_HOLDERS : 0;
    request.keep_for_causes = view_shows_stalls(&view) ? KEEP_FOR_CAUSES : 0;
    request.functions = view.query.functions;
    if (!view.query.functions && (g_str_equal(paths[0], "-") || read_is_binary_profile(paths[0])))
        image_store_expect_kernel(opened->store);
    opened->profile = profile_open(paths, count, &request, &view.query.lock_files, error);
    if (!opened->profile || !options_allow(options, opened->profile->diagnostics, error))
        return NULL;
    return g_steal_pointer(&opened);
}

hl_profile *hl_profile_open(const char *const *paths, size_t count, const hl_options *options,
                            hl_error **error)
{
    g_autoptr(GError) failure = NULL;
    hl_profile *profile = count > 0 || misuse(&failure, "no input was named")
                              ? open_profile(paths, count, options, &failure)
                              : NULL;
    if (!profile)
        error_export(failure, error);
    return profile;
}

static bool was_read_otherwise(const hl_profile *profile, const char *option, GError **error)
{
    return misuse(error, "%s was not opened with this --%s; open it with the query's options",
                  profile->profile->origin.name, option);
}

static bool are_same(char **a, char **b)
{
    return a && b ? g_strv_equal((const char *const *)a, (const char *const *)b) : a == b;
}

bool profile_suits(const hl_profile *profile, const hl_options *options, Keep needs, GError **error)
{
    GHashTableIter asked;
    g_hash_table_iter_init(&asked, options->reading);
    for (void *name, *value; g_hash_table_iter_next(&asked, &name, &value);)
        if (g_strcmp0(value, g_hash_table_lookup(profile->reading, name)) != 0)
            return was_read_otherwise(profile, name, error);
    /* A catalogue decides which registers are taken for addresses, and only those were kept. */
    bool catalogue_matters = profile->profile->origin.read_registers && (needs & KEEP_ACCESS);
    return !catalogue_matters ||
           are_same(profile->catalogues, options->view.query.lock_files.catalogues) ||
           was_read_otherwise(profile, "lock-catalogue", error);
}
