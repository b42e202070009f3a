#include "analysis/line_usage.h"

#include "analysis/selection.h"
#include "locks/answers.h"
#include "locks/data_names.h"

static const CacheLine *line_of(Analysis *analysis, const Query *query, const SampleKey *sample)
{
    return locks_line(analysis->locks, sample, query_line_size(query));
}

/* A static's own type knows best. Otherwise the instruction may know what it touches. */
static void add_field(Analysis *analysis, const Portion *portion, const Access *access,
                      Shares *fields)
{
    const Suspect *suspect = portion->suspect;
    if (data_variable(analysis->images, access)) {
        g_autofree char *place = data_place(analysis->profile, analysis->images, access);
        shares_add(fields, place, portion_period(portion));
    } else if (suspect && instruction_accesses_memory(suspect->instruction)) {
        const Field *field = image_field_at(portion_site(analysis, portion)->image, suspect->symbol,
                                            suspect->instruction);
        shares_add(fields, field_name(field), portion_period(portion));
    }
}

static bool is_new(Interner *seen, uint64_t key)
{
    uint32_t known = seen->count;
    return interner_add(seen, &key, sizeof key) == known;
}

LineUsage line_usage(Analysis *analysis, const Query *query, const Group *group)
{
    uint64_t size = query_line_size(query);
    LineUsage usage = {line_of(analysis, query, &group->heaviest.count->key),
                       .threads_at = g_new0(uint32_t, size), .fields = shares_new(),
                       .functions = shares_new()};
    g_auto(Interner) seen; /* threads at an offset, where `size` stands for any */
    interner_init(&seen, sizeof(uint64_t), sizeof(uint64_t));
    for (guint i = 0; i < group->portions->len; i++) {
        const Portion *portion = group_portion(group, i);
        const Access *access = profile_access(analysis->profile, portion->count->key.access);
        uint32_t tid = profile_thread(analysis->profile, portion->count->key.thread)->tid;
        uint64_t offset = access->address % size;
        usage.threads += is_new(&seen, size << 32 | tid);
        usage.threads_at[offset] += is_new(&seen, offset << 32 | tid);
        *(access->flags & ACCESS_WRITE ? &usage.writes : &usage.reads) += portion_samples(portion);
        add_field(analysis, portion, access, usage.fields);
        shares_add(usage.functions, portion_site(analysis, portion)->name, portion_period(portion));
    }
    return usage;
}

void line_usage_clear(LineUsage *usage)
{
    g_free(usage->threads_at);
    shares_free(usage->fields);
    shares_free(usage->functions);
}

LineCoverage line_coverage(Analysis *analysis, const Query *query)
{
    g_auto(Selection) selection = {0};
    double all = 0, usable = 0;
    bool lacks_mappings = false;
    if (!selection_init(&selection, analysis, query, NULL))
        return (LineCoverage){0};
    for (guint i = 0; i < selection.counts->len; i++) {
        const Count *count = selection.counts->pdata[i];
        const CacheLine *line = line_of(analysis, query, &count->key);
        EventKind kind = profile_event(analysis->profile, count->key.event)->kind;
        if (line || (kind != EVENT_WAIT && kind != EVENT_HOLDING && kind != EVENT_NOT_MEMORY))
            all += (double)count->amount.samples;
        usable += line ? (double)count->amount.samples : 0;
        lacks_mappings |= line && line->may_be_shared;
    }
    return (LineCoverage){percent_of(usable, all), lacks_mappings};
}
