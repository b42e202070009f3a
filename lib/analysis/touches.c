#include "analysis/touches.h"

static Place place_of(Analysis *analysis, const Portion *portion)
{
    const Access *access = profile_access(analysis->profile, portion->count->key.access);
    /* A sample may have the address of a lock that its own instruction does not touch. */
    bool is_own = access->flags & ACCESS_MEASURED
                      ? !portion_has_moved(analysis, portion)
                      : access->size == portion->suspect->instruction->memory.size;
    if (!is_own || !(access->flags & (ACCESS_READ | ACCESS_WRITE)) ||
        access->flags & (ACCESS_FUTEX | ACCESS_IN_FRAME))
        return (Place){0};
    return (Place){access->address, access->owner, access->kind,
                   access->kind == MEMORY_STATIC ? access->module : access->mapping};
}

GArray *list_touches(Analysis *analysis, const Costs *costs)
{
    GArray *touches = g_array_new(FALSE, FALSE, sizeof(Touch));
    for (guint i = 0; i < costs->functions->len; i++) {
        const FunctionCost *cost = costs->functions->pdata[i];
        for (guint p = 0; p < cost->portions->len; p++) {
            const Portion *portion = &g_array_index(cost->portions, Portion, p);
            if (portion_is_access(portion))
                g_array_append_vals(touches,
                                    &(Touch){portion, cost, portion_field(analysis, portion),
                                             place_of(analysis, portion)},
                                    1);
        }
    }
    return touches;
}
