#include "read/text/perf_report_section.h"

#include "read/text/preamble.h"

/* Up to so many, a percentage with two decimals gives the number of samples. */
enum { MOST_EXACT_SAMPLES = 9000 };

/* One event's share of a section. */
typedef struct {
    Passage *passage;
    ReportSection *section;
    size_t index; /* in its group */
    size_t rows;
    EventId event;
    Amount elided;
    uint64_t samples;   /* in all, if each weighs the same; else zero */
    ReportEntry *entry; /* whose stacks are being added */
} EventColumn;

static ReportEntry *entry_at(const EventColumn *column, size_t row)
{
    return &g_array_index(column->section->entries, ReportEntry,
                          row * column->section->layout.events + column->index);
}

static void periods_from_percents(EventColumn *column, uint64_t whole)
{
    g_autofree uint64_t *shares = g_new(uint64_t, column->rows);
    double rounding = 0, sum = 0;
    for (size_t i = 0; i < column->rows; i++) {
        shares[i] = count_nearest(entry_at(column, i)->percent.value / 100 * whole);
        rounding = MAX(rounding, entry_at(column, i)->percent.rounding);
        sum += entry_at(column, i)->percent.value;
    }
    if (sum > 100 + 1.02 * rounding * column->rows)
        passage_diagnose(column->passage, SEVERITY_LOSS,
                         "the percentages add up to %.0f%% and are scaled down: this may be "
                         "several tables run together, or a Children column without its Self",
                         sum);
    column->elided.period =
        shares_fit_to_whole(shares, column->rows, whole, count_nearest(rounding / 100 * whole));
    for (size_t i = 0; i < column->rows; i++)
        entry_at(column, i)->amount.period = shares[i];
}

/* The percentages are of periods, so they tell of samples only if each sample weighs the same. */
static void derive_counts(EventColumn *column, bool has_periods)
{
    const ReportSection *section = column->section;
    bool is_alone = section->layout.events == 1;
    Total samples = {0}, periods = {0};
    Amount shown = {0};
    for (size_t i = 0; i < column->rows; i++) {
        const ReportEntry *entry = entry_at(column, i);
        total_observe(&samples, entry->amount.samples, entry->percent);
        total_observe(&periods, entry->amount.period, entry->percent);
        amount_add(&shown, entry->amount);
    }
    if (is_alone && section->rounded.high > 0 && samples.high > 0) {
        samples.low = MAX(samples.low, section->rounded.low);
        samples.high = MIN(samples.high, section->rounded.high);
    }
    bool is_even = shown.samples && total_is_consistent(&samples);
    if (is_alone && shown.samples && section->samples >= shown.samples)
        column->elided.samples = section->samples - shown.samples;
    else if (is_even)
        column->elided.samples = total_elided(&samples, shown.samples);
    uint64_t all = shown.samples + column->elided.samples, period = is_alone ? section->period : 0;
    is_even &= all >= samples.low && all <= samples.high;
    column->samples = is_even ? all : 0;
    if (has_periods) {
        column->elided.period = total_elided(&periods, shown.period);
    } else if (is_even && period % all == 0) {
        for (size_t i = 0; i < column->rows; i++)
            entry_at(column, i)->amount =
                passage_amount(column->passage, entry_at(column, i)->amount.samples, period / all);
        column->elided = passage_amount(column->passage, column->elided.samples, period / all);
    } else {
        periods_from_percents(column, period ? period : WHOLE_SHARE);
    }
}

static void add_stack(StackId stack, double percent, void *data)
{
    EventColumn *column = data;
    Amount *left = &column->entry->amount, part = {0};
    if (left->samples) {
        part.samples = MIN(count_nearest(percent / 100 * column->samples), left->samples);
        part.period = left->period / left->samples * part.samples;
    } else if (!column->samples) {
        /* What rounding alone would leave over goes with the last stack. */
        part.period = count_nearest(percent / 100 * WHOLE_SHARE);
        if (part.period + WHOLE_SHARE / 10000 >= left->period)
            part.period = left->period;
    }
    SampleKey key = column->entry->key;
    key.stack = stack;
    passage_add(column->passage, key, part);
    left->samples -= part.samples;
    left->period -= part.period;
}

static bool has_sound_stacks(EventColumn *column, bool shares_only)
{
    const ReportLayout *layout = &column->section->layout;
    return !column->index && column->passage->profile->kept & (KEEP_CALLER | KEEP_STACK) &&
           !report_layout_has(layout, FIELD_CHILDREN) && !column->section->has_partial_trees &&
           (shares_only || (column->samples && column->samples <= MOST_EXACT_SAMPLES)) &&
           forest_resolve(column->section->forest,
                          report_layout_first_name(layout) == FIELD_SYMBOL);
}

static void add_event(Passage *passage, ReportSection *section, size_t index)
{
    bool has_periods = report_layout_has(&section->layout, FIELD_PERIOD);
    bool shares_only = !has_periods && !report_layout_has(&section->layout, FIELD_SAMPLES);
    EventColumn column = {passage, section, index, section->entries->len / section->layout.events};
    column.event = passage_group_event(
        passage, section->events ? section->events : preamble_top_event(passage->preamble), index,
        shares_only);
    if (shares_only)
        periods_from_percents(&column, WHOLE_SHARE);
    else
        derive_counts(&column, has_periods);
    bool has_stacks = has_sound_stacks(&column, shares_only);
    passage->profile->origin.has_stacks |= has_stacks;
    for (size_t i = 0; i < column.rows; i++) {
        ReportEntry *entry = column.entry = entry_at(&column, i);
        entry->key.event = column.event;
        if (has_stacks)
            forest_visit(section->forest, i, add_stack, &column);
        passage_add(passage, entry->key, entry->amount);
    }
    passage_elide(passage, column.event, column.elided);
}

void report_section_add(Passage *passage, ReportSection *section)
{
    for (size_t i = 0; section->entries->len && i < section->layout.events; i++)
        add_event(passage, section, i);
}
