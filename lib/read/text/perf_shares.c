#include "read/text/perf_shares.h"

#include "events/events.h"
#include "events/spelling.h"
#include "read/text/perf_annotate_row.h"
#include "read/text/totals.h"

static ShareSection *section_at(const Shares *shares, guint index)
{
    return &g_array_index(shares->sections, ShareSection, index);
}

static Location figure_location(Disassembly *disassembly, const ShareFigure *figure,
                                bool of_instruction)
{
    return disassembly_location(
        disassembly, &g_array_index(disassembly->functions, ShownFunction, figure->function),
        of_instruction
            ? &g_array_index(disassembly->instructions, ShownInstruction, figure->instruction)
            : NULL);
}

/*
 * A recording marks each exact sample, but text has only the event's name. Two p's ask for no skid,
 * and on x86 the kernel refuses them unless it can comply. Timers and other machines ignore them.
 * On Arm only the samples of SPE are exact.
 */
static uint32_t sample_flags(const Disassembly *disassembly, EventId event)
{
    Passage *passage = disassembly->passage;
    const char *name = profile_event(passage->profile, event)->name;
    g_auto(Spelling) spelling = spelling_parse(name);
    if (disassembly->machine == MACHINE_AARCH64 && event_is_of_spe(name))
        return SAMPLE_EXACT;
    if (spelling_among(spelling.words, "cpu_clock task_clock") ||
        (disassembly->machine != MACHINE_X86_64 && disassembly->machine != MACHINE_I386))
        return 0;
    if (!*name || strchr(spelling.modifiers, 'P'))
        passage_diagnose(
            passage, SEVERITY_WARNING,
            "the text does not say whether %s was precise; if it was, go by the raw samples",
            *name ? name : "its event");
    return strchr(spelling.modifiers, 'p') != strrchr(spelling.modifiers, 'p') ? SAMPLE_EXACT : 0;
}

/* Adds one column of a section, in which 100% stands for `weight` of the profile. */
static void add_column(const Shares *shares, Disassembly *disassembly, const ShareSection *section,
                       const GPtrArray *figures, double weight)
{
    Passage *passage = disassembly->passage;
    const ShareFigure *first = figures->pdata[0];
    const char *events = profile_string(passage->profile, section->event);
    EventId event = passage_group_event(passage, events, first->column, shares->unit == IN_PERCENT);
    uint32_t flags = sample_flags(disassembly, event);
    double scale = shares->unit == IN_PERCENT ? WHOLE_SHARE / 100.0 * weight : 1;
    g_autofree uint64_t *values = g_new(uint64_t, figures->len);
    for (guint i = 0; i < figures->len; i++)
        values[i] = count_nearest(((const ShareFigure *)figures->pdata[i])->value.value * scale);
    uint64_t missing = 0;
    if (shares->unit == IN_PERCENT && !shares->is_global)
        missing = shares_fit_to_whole(values, figures->len, count_nearest(100 * scale),
                                      count_nearest(first->value.rounding * scale));
    for (guint i = 0; i < figures->len; i++) {
        Location location = figure_location(disassembly, figures->pdata[i], true);
        SampleKey key = passage_key(passage, event, &location);
        key.flags = flags;
        passage_add(passage, key, (Amount){shares->unit == IN_SAMPLES ? values[i] : 0, values[i]});
    }
    Location rest = figure_location(disassembly, first, false);
    passage_add(passage, passage_key(passage, event, &rest), (Amount){.period = missing});
}

static void add_section(const Shares *shares, Disassembly *disassembly, guint index, double weight)
{
    const ShareSection *section = section_at(shares, index);
    guint end = index + 1 < shares->sections->len ? section[1].first_figure : shares->figures->len;
    for (guint column = 0; column < MOST_GROUPED; column++) {
        g_autoptr(GPtrArray) figures = g_ptr_array_new();
        for (guint i = section->first_figure; i < end; i++)
            if (g_array_index(shares->figures, ShareFigure, i).column == column)
                g_ptr_array_add(figures, &g_array_index(shares->figures, ShareFigure, i));
        if (figures->len)
            add_column(shares, disassembly, section, figures, weight);
    }
}

/* Each function is weighted by its samples, or equally if the text does not give them. */
void shares_add_to_profile(const Shares *shares, Disassembly *disassembly)
{
    Passage *passage = disassembly->passage;
    g_autofree double *sums = g_new0(double, string_pool_count(passage->profile->strings));
    bool is_weighed = true;
    for (guint i = 0; i < shares->sections->len; i++) {
        sums[section_at(shares, i)->event] += MAX(section_at(shares, i)->samples, 1);
        is_weighed &= section_at(shares, i)->samples > 0;
    }
    for (guint i = 0; i < shares->sections->len; i++) {
        const ShareSection *section = section_at(shares, i);
        add_section(shares, disassembly, i,
                    shares->is_global ? 1 : MAX(section->samples, 1) / sums[section->event]);
    }
    for (EventId event = 0;
         shares->is_global && shares->unit == IN_PERCENT && event < passage->profile->events->len;
         event++) {
        uint64_t shown = profile_total(passage->profile, event).period;
        passage_elide(passage, event, (Amount){.period = WHOLE_SHARE - MIN(shown, WHOLE_SHARE)});
    }
    if (!is_weighed && shares->sections->len > 1 && shares->unit == IN_PERCENT)
        passage_diagnose(
            passage, SEVERITY_WARNING,
            "the text does not say how its functions compare, so each has an equal share");
}
