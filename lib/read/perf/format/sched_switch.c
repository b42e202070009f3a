#include "read/perf/format/sched_switch.h"

enum { SOFTWARE_CONTEXT_SWITCHES = 3, LONGEST_FORMAT = 4096 };

/* In prev_state. */
enum { SLEEPING_STATES = 0xff, DEAD_STATES = 0x30 };

bool attr_is_sched_switch(const Attr *attr, const Profile *profile)
{
    return attr->type == TYPE_TRACEPOINT &&
           g_str_has_prefix(profile_event(profile, attr->event)->name, "sched:sched_switch");
}

bool attr_marks_switches(const Attr *attr, const Profile *profile)
{
    return (attr->type == TYPE_SOFTWARE && attr->config == SOFTWARE_CONTEXT_SWITCHES) ||
           attr_is_sched_switch(attr, profile);
}

/* From a line such as "field:pid_t prev_pid;  offset:24;  size:4;". All zero if there is none. */
static TracedField find_field(const char *format, const char *name)
{
    g_autofree char *pattern = g_strdup_printf(" %s;\\s+offset:(\\d{1,4});\\s+size:([48]);", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(regex, format, 0);
    if (g_strv_length(parts) < 3)
        return (TracedField){0};
    return (TracedField){g_ascii_strtoull(parts[1], NULL, 10), g_ascii_digit_value(*parts[2])};
}

/* Among much else, the data has a copy of each recorded tracepoint's `format` file in tracefs. */
void sched_switch_find_layout(Recording *recording, Cursor *tracing_data)
{
    static const char start[] = "name: sched_switch\nID: ";
    const uint8_t *found =
        memmem(tracing_data->at, cursor_left(tracing_data), start, strlen(start));
    if (!found)
        return;
    cursor_skip(tracing_data, (uint64_t)(found - tracing_data->at));
    g_autofree char *format =
        cursor_text(tracing_data, MIN(cursor_left(tracing_data), LONGEST_FORMAT));
    char *after_fields = strstr(format, "print fmt:");
    if (after_fields)
        *after_fields = '\0';
    recording->sched_switch =
        (SwitchLayout){find_field(format, "prev_pid"), find_field(format, "prev_state"),
                       find_field(format, "next_pid"), .is_described = true};
}

static bool read_field(Cursor raw, TracedField field, uint64_t *value)
{
    cursor_skip(&raw, field.offset);
    *value = field.size == sizeof(uint64_t) ? cursor_u64(&raw) : cursor_u32(&raw);
    return field.size && !raw.failed;
}

/*
 * Without a description, a sample must have the exact size of one of mainline Linux's layouts, and
 * its own thread where that layout has prev_pid. A dying thread may have lost its id.
 */
static const SwitchLayout *recognise_layout(const Sample *sample)
{
    static const struct {
        size_t size; /* with padding */
        SwitchLayout layout;
    } known[] = {
        {60, {{24, 4}, {32, 4}, {52, 4}}}, /* 32 bits */
        {68, {{24, 4}, {32, 8}, {56, 4}}},
        {76, {{28, 4}, {40, 8}, {64, 4}}}, /* real-time kernels have a longer header */
    };
    bool is_dying = sample->attr->fields & HAS_TID && sample->tid == UNKNOWN_ID;
    uint64_t tid;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (cursor_left(&sample->raw) == known[i].size &&
            read_field(sample->raw, known[i].layout.prev_pid, &tid) &&
            ((int32_t)tid == sample->tid || is_dying))
            return &known[i].layout;
    return NULL;
}

bool sched_switch_parse(const Recording *recording, const Sample *sample, Switch *out, Switch *in)
{
    const SwitchLayout *layout =
        recording->sched_switch.is_described ? &recording->sched_switch : recognise_layout(sample);
    uint64_t leaves, state, arrives;
    if (!layout || !read_field(sample->raw, layout->prev_pid, &leaves) ||
        !read_field(sample->raw, layout->prev_state, &state) ||
        !read_field(sample->raw, layout->next_pid, &arrives))
        return false;
    *out = (Switch){{sample->pid, (int32_t)leaves, sample->cpu, sample->time},
                    state & DEAD_STATES       ? SWITCH_EXIT
                    : state & SLEEPING_STATES ? SWITCH_ASLEEP
                                              : SWITCH_PREEMPTED};
    *in = (Switch){{UNKNOWN_ID, (int32_t)arrives, sample->cpu, sample->time}, SWITCH_IN};
    return true;
}
