#include "analysis/functions.h"

#include "analysis/filter.h"
#include "analysis/near.h"
#include "base/error.h"
#include "image/symbols/names.h"

/* "foo" also means the parts and clones that the compiler made of it, such as foo.cold. */
static bool is_name_of(const char *wanted, const char *name)
{
    if (g_str_has_prefix(name, wanted) && name[strlen(wanted)] == '.')
        return true;
    if (filter_matches_function((char *[]){(char *)wanted, NULL}, name))
        return true;
    g_autofree char *whole = strchr(wanted, '(') ? name_without_suffixes(name) : NULL;
    return whole && g_str_equal(whole, wanted);
}

bool query_wants_function(const Query *query, const char *name)
{
    for (char **wanted = query->functions; name && wanted && *wanted; wanted++)
        if (query->exact ? g_str_equal(*wanted, name) : is_name_of(*wanted, name))
            return true;
    return !query->functions;
}

static bool no_such_function(Analysis *analysis, const char *wanted, const GArray *locations,
                             GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < locations->len; i++) {
        const char *name =
            images_site(analysis->images, g_array_index(locations, LocationId, i))->name;
        if (name && g_hash_table_add(seen, (char *)name))
            g_ptr_array_add(names, (char *)name);
    }
    g_autofree char *near = near_names(wanted, names);
    const char *input = analysis->profile->origin.name,
               *missing = analysis_missing_binary(analysis);
    if (missing)
        return failure(
            error, "%s: no function named '%s' was found%s%s%s, but not all samples have names: %s",
            input, wanted, *near ? " (near matches: " : "", near, *near ? ")" : "", missing);
    return failure(error, "%s: no function named '%s' has samples; %s%s", input, wanted,
                   *near ? "near matches: " : "hotlock-report lists those that do", near);
}

/* Looking for names among the functions that have samples. */
typedef struct {
    Analysis *analysis;
    GArray *locations; /* those that have samples, once each */
    bool *has_wanted;  /* by module */
} Lookup;

/* False if the location cannot have the name. `answers` are by module, and start as zero. */
static bool may_have_name(const Lookup *lookup, const Location *location, const char *name,
                          int8_t *answers)
{
    if (!answers[location->module])
        answers[location->module] =
            image_may_name(images_get(lookup->analysis->images, location->module), name) ? 1 : -1;
    return location->symbol || answers[location->module] > 0;
}

static bool look_up(const Lookup *lookup, const char *wanted, bool in_kernel)
{
    const Profile *profile = lookup->analysis->profile;
    g_autofree int8_t *answers = g_new0(int8_t, profile->modules->len);
    const char *last_unwanted = NULL;
    bool is_found = false;
    for (guint i = 0; i < lookup->locations->len; i++) {
        LocationId id = g_array_index(lookup->locations, LocationId, i);
        const Location *location = profile_location(profile, id);
        if ((profile_module(profile, location->module)->kind == MODULE_KERNEL) != in_kernel ||
            !may_have_name(lookup, location, wanted, answers))
            continue;
        const Site *site = images_site(lookup->analysis->images, id);
        if (!site->name || site->name == last_unwanted || !is_name_of(wanted, site->name)) {
            last_unwanted = site->name;
            continue;
        }
        is_found = lookup->has_wanted[location->module] = true;
    }
    return is_found;
}

static void keep_wanted_modules(Selection *selection, const Lookup *lookup)
{
    guint kept = 0;
    for (guint i = 0; i < selection->counts->len; i++) {
        Count *count = selection->counts->pdata[i];
        LocationId location = count->key.location;
        if (lookup->has_wanted[profile_location(lookup->analysis->profile, location)->module])
            selection->counts->pdata[kept++] = count;
    }
    g_ptr_array_set_size(selection->counts, (int)kept);
}

/* The kernel's names are slow to load, so they are searched only for a pattern, or last. */
bool selection_narrow_to_functions(Selection *selection, const Query *query, GError **error)
{
    Analysis *analysis = selection->analysis;
    g_autoptr(GArray) locations = selection_locations(selection);
    g_autofree bool *has_wanted = g_new0(bool, analysis->profile->modules->len);
    Lookup lookup = {analysis, locations, has_wanted};
    for (char **wanted = query->functions; *wanted; wanted++) {
        bool is_found = look_up(&lookup, *wanted, false);
        if (!is_found || strpbrk(*wanted, "*?"))
            is_found |= look_up(&lookup, *wanted, true);
        if (!is_found)
            return no_such_function(analysis, *wanted, locations, error);
    }
    keep_wanted_modules(selection, &lookup);
    return true;
}
