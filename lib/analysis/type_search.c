#include "analysis/type_search.h"

#include "analysis/near.h"
#include "analysis/touches.h"
#include "base/error.h"

enum { MOST_LAYOUTS = 256, MOST_NAMESAKES = 8 };

/* A type that has the name that was asked for. */
typedef struct {
    const TypeLayout *layout;
    ModuleId module;
    double samples;
    bool is_exact;
} Candidate;

static void add_candidate(GArray *candidates, const GArray *touches, Candidate candidate,
                          const char *name)
{
    const TypeLayout *layout = candidate.layout;
    for (guint i = 0; i < candidates->len; i++)
        if (holder_is(&(Holder){layout->identity, layout->size},
                      g_array_index(candidates, Candidate, i).layout))
            return;
    for (guint t = 0; t < touches->len; t++)
        if (holder_in(touch_at(touches, t)->field, layout))
            candidate.samples += portion_samples(touch_at(touches, t)->portion);
    candidate.is_exact = g_str_equal(layout->name, name);
    g_array_append_val(candidates, candidate);
}

static void add_touched(GArray *candidates, const GArray *touches, const char *name)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint t = 0; t < touches->len; t++) {
        const Touch *touch = touch_at(touches, t);
        for (size_t i = 0; touch->field && i < touch->field->holder_count; i++) {
            const Holder *holder = &touch->field->holders[i];
            g_autofree char *own =
                g_hash_table_add(seen, (char *)holder->type) ? type_name_of(holder->type) : NULL;
            const TypeLayout *layout = own && type_name_matches(own, name)
                                           ? image_holder_layout(touch->function->image, holder)
                                           : NULL;
            if (layout)
                add_candidate(candidates, touches, (Candidate){layout, touch->function->module},
                              name);
        }
    }
}

/* A typedef, or a type without samples, takes reading all that an image describes. */
static void add_described(GArray *candidates, const GArray *touches, const Costs *costs,
                          const char *name, GPtrArray *other_names)
{
    g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < costs->functions->len && candidates->len == 0; i++) {
        const FunctionCost *cost = costs->functions->pdata[i];
        if (!g_hash_table_add(asked, cost->image))
            continue;
        g_autoptr(GPtrArray) layouts = g_ptr_array_new();
        image_type_layouts(cost->image, name, layouts);
        for (guint n = 0; n < MIN(layouts->len, MOST_LAYOUTS); n++)
            add_candidate(candidates, touches, (Candidate){layouts->pdata[n], cost->module}, name);
        image_type_names(cost->image, other_names);
    }
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if ((a->samples > 0) != (b->samples > 0))
        return a->samples > 0 ? -1 : 1;
    if (a->is_exact != b->is_exact)
        return a->is_exact ? -1 : 1;
    if (fabs(a->samples - b->samples) > 1e-6)
        return a->samples > b->samples ? -1 : 1;
    return strcmp(a->layout->identity, b->layout->identity);
}

static void warn_of_namesakes(Analysis *analysis, const GArray *candidates, const char *name)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(candidates->len, MOST_NAMESAKES); i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        g_string_append_printf(list, "%s%s (%" G_GUINT64_FORMAT " bytes, %.0f samples)",
                               i ? ", " : "", candidate->layout->name, candidate->layout->size,
                               candidate->samples);
    }
    analysis_warn(analysis,
                  "%u types are named '%s', and only the first is shown: %s; for another, qualify "
                  "its name or name a function that uses it",
                  candidates->len, name, list->str);
}

static bool has_no_type(Analysis *analysis, const char *name, GPtrArray *names, GError **error)
{
    const char *input = analysis->profile->origin.name;
    if (names->len == 0)
        return failure(error,
                       "%s: no sampled binary describes its types; build with -g, or install "
                       "the debug symbols",
                       input);
    g_autofree char *near = near_names(name, names);
    return failure(error, "%s: no sampled binary has a struct, union or class named '%s'%s%s",
                   input, name, *near ? "; near matches: " : "", near);
}

static const char *without_keyword(const char *name)
{
    static const char *const keywords[] = {"struct ", "union ", "class "};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (g_str_has_prefix(name, keywords[i]))
            return name + strlen(keywords[i]);
    return name;
}

bool find_layout(TypeUsage *usage, Analysis *analysis, const Costs *costs, const GArray *touches,
                 const char *name, GError **error)
{
    name = without_keyword(name);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    add_touched(candidates, touches, name);
    add_described(candidates, touches, costs, name, names);
    if (candidates->len == 0)
        return has_no_type(analysis, name, names, error);
    g_array_sort(candidates, compare_candidates);
    if (candidates->len > 1)
        warn_of_namesakes(analysis, candidates, name);
    const Candidate *best = &g_array_index(candidates, Candidate, 0);
    usage->layout = best->layout;
    usage->image = profile_module(analysis->profile, best->module)->name;
    return true;
}
