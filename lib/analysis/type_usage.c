#include "analysis/type_usage.h"

#include "analysis/near.h"
#include "base/error.h"

enum { MOST_OVERLAPS = 256 };

static void use_add(MemberUse *use, const Portion *portion)
{
    use->samples += portion_samples(portion);
    *(portion->suspect->instruction->memory.writes ? &use->written : &use->read) +=
        portion_period(portion);
}

size_t members_up_to(const TypeLayout *layout, uint64_t offset)
{
    size_t low = 0, high = layout->member_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (layout->members[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_named_by(const Member *member, const Field *field)
{
    const char *dot = strrchr(member->name, '.'), *name = dot ? dot + 1 : member->name;
    for (const char *at = field->name; at && (at = strchr(at, '.')); at++)
        if (g_str_has_prefix(at + 1, name) && strchr(".[", at[1 + strlen(name)]))
            return true;
    return false;
}

/* Bit fields and the members of a union share their bytes, so there the name decides. */
static size_t member_at(const TypeLayout *layout, uint64_t offset, const Field *field)
{
    size_t end = members_up_to(layout, offset), found = layout->member_count, holding = 0;
    for (size_t i = end; i-- > end - MIN(end, MOST_OVERLAPS);) {
        const Member *member = &layout->members[i];
        if (offset - member->offset >= member->size && i + 1 < layout->member_count)
            continue;
        if (is_named_by(member, field))
            return i;
        found = holding++ ? layout->member_count : i;
    }
    /* A bit field may be read by way of a wider word, which starts before it. */
    for (size_t i = end; holding != 1 && i < MIN(layout->member_count, end + MOST_OVERLAPS); i++)
        if (layout->members[i].offset < offset + sizeof(uint64_t) &&
            is_named_by(&layout->members[i], field))
            return i;
    return found;
}

static void add_portion(TypeUsage *usage, Analysis *analysis, const Portion *portion)
{
    if (!portion_is_stall(portion) || !instruction_accesses_memory(portion->suspect->instruction))
        return;
    const Field *field = portion_field(analysis, portion);
    usage->accesses += portion_period(portion);
    usage->unnamed += field ? 0 : portion_period(portion);
    for (size_t i = 0; field && i < field->holder_count; i++) {
        const Holder *holder = &field->holders[i];
        if (holder->size == usage->layout->size && g_str_equal(holder->type, usage->layout->name)) {
            size_t member = member_at(usage->layout, holder->offset, field);
            use_add(member < usage->layout->member_count ? &usage->members[member] : &usage->shared,
                    portion);
            use_add(&usage->whole, portion);
            return;
        }
    }
}

static const char *without_keyword(const char *name)
{
    static const char *const keywords[] = {"struct ", "union ", "class "};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (g_str_has_prefix(name, keywords[i]))
            return name + strlen(keywords[i]);
    return name;
}

/* The image of the hottest function is asked first. */
static bool find_layout(TypeUsage *usage, Analysis *analysis, const Costs *costs, const char *name,
                        GError **error)
{
    g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < costs->functions->len; i++) {
        const FunctionCost *cost = costs->functions->pdata[i];
        if (!g_hash_table_add(asked, cost->image))
            continue;
        usage->image = profile_module(analysis->profile, cost->module)->name;
        if ((usage->layout = image_type_layout(cost->image, name)))
            return true;
        image_type_names(cost->image, names);
    }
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

static void measure(TypeUsage *usage, Analysis *analysis, const Costs *costs, EventId event)
{
    usage->event = profile_event(analysis->profile, event);
    usage->event_period = (double)costs->totals[event].period;
    usage->members = g_new0(MemberUse, usage->layout->member_count);
    for (guint i = 0; i < costs->functions->len; i++) {
        const FunctionCost *cost = costs->functions->pdata[i];
        for (guint p = 0; cost->event == event && p < cost->portions->len; p++)
            add_portion(usage, analysis, &g_array_index(cost->portions, Portion, p));
    }
}

static void type_usage_clear(void *usage)
{
    g_free(((TypeUsage *)usage)->members);
}

GArray *type_usage(Analysis *analysis, const Query *query, const char *name, GError **error)
{
    g_autoptr(Costs) costs = costs_new(analysis, query, error);
    TypeUsage blank = {0};
    if (!costs || !find_layout(&blank, analysis, costs, without_keyword(name), error))
        return NULL;
    GArray *usages = g_array_new(FALSE, FALSE, sizeof(TypeUsage));
    g_array_set_clear_func(usages, type_usage_clear);
    for (EventId event = 0; event < analysis->profile->events->len; event++) {
        if (!costs->totals[event].period)
            continue;
        TypeUsage usage = blank;
        measure(&usage, analysis, costs, event);
        g_array_append_val(usages, usage);
    }
    return usages;
}
