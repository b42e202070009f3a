/* From a recording's attrs to the events of its profile. */
#include "events/events.h"
#include "events/twins.h"
#include "read/perf/format/recording.h"

/* On a hybrid processor a generic event says in its config which kind of core it is for. */
static uint32_t pmu_type(const Attr *attr)
{
    bool is_generic = attr->type == TYPE_HARDWARE || attr->type == TYPE_CACHE;
    return is_generic && attr->config >> 32 ? (uint32_t)(attr->config >> 32) : attr->type;
}

static const char *pmu_of(const Recording *recording, const Attr *attr)
{
    return g_hash_table_lookup(recording->pmu_names, GUINT_TO_POINTER(pmu_type(attr)));
}

bool recording_has_spe(const Recording *recording)
{
    for (guint i = 0; i < recording->attrs->len; i++) {
        const Attr *attr = recording->attrs->pdata[i];
        if (g_str_has_prefix(pmu_of(recording, attr) ?: attr->name ?: "", "arm_spe") ||
            (attr->name && event_is_of_spe(attr->name)))
            return true;
    }
    return false;
}

/*
 * perf codes what it makes of an SPE trace as generic events with a data source, but so is a plain
 * `-e cycles -d`. That has a period, though, and is inherited or has a frequency unless told not
 * to.
 */
static bool is_made_from_spe(const Attr *attr, bool has_spe)
{
    if (attr->type != TYPE_HARDWARE || !(attr->fields & HAS_DATA_SRC) || attr->by_frequency ||
        attr->inherited || attr->fields & HAS_READ)
        return false;
    return !attr->period || (attr->name && event_is_of_spe(attr->name)) ||
           (has_spe && attr->fields & HAS_WEIGHT && g_strcmp0(attr->name, "instructions") == 0);
}

/* Some versions of perf give the events of two kinds of core one name. */
static bool has_namesake_on_other_cores(const Recording *recording, const Attr *attr)
{
    if (!attr->name || strchr(attr->name, '/') || !pmu_is_of_core_kind(pmu_of(recording, attr)))
        return false;
    for (guint i = 0; i < recording->attrs->len; i++) {
        const Attr *other = recording->attrs->pdata[i];
        if (g_strcmp0(other->name, attr->name) == 0 && pmu_type(other) != pmu_type(attr))
            return true;
    }
    return false;
}

static const char *name_of(const Recording *recording, const Attr *attr)
{
    if (has_namesake_on_other_cores(recording, attr))
        return string_pool_printf(recording->profile->strings, "%s/%s/", pmu_of(recording, attr),
                                  attr->name);
    if (attr->name)
        return attr->name;
    if (attr->is_spe && !attr->config)
        return UNNAMED_SPE_EVENT;
    /* Those old names go by config alone, which only identifies a tracepoint. */
    bool is_sure = attr->type == TYPE_TRACEPOINT || recording->attrs->len == 1;
    return is_sure ? g_hash_table_lookup(recording->type_names, &attr->config) : NULL;
}

static Event describe(const Recording *recording, const Attr *attr)
{
    EventSpec spec = {
        .name = name_of(recording, attr),
        .has_attr = !attr->is_spe || attr->config, /* else it only seems to be cycles */
        .type = attr->type,
        .config = attr->config,
        .config1 = attr->config1,
        .pmu = pmu_of(recording, attr),
        .cpu_id = recording->profile->origin.cpu_id,
    };
    Event event = {0};
    event_identify(&spec, recording->profile->strings, &event);
    *(attr->by_frequency ? &event.frequency : &event.interval) = attr->period;
    return event;
}

static void add_event(Recording *recording, guint index)
{
    Profile *profile = recording->profile;
    Attr *attr = recording->attrs->pdata[index];
    Event event = describe(recording, attr);
    EventId fresh = profile->events->len;
    attr->event = profile_add_event(profile, &event);
    /* An event that was recorded twice must not count double. */
    if (attr->event != fresh) {
        event.name = string_pool_printf(profile->strings, "%s#%u", event.name, index + 1);
        attr->event = profile_add_event(profile, &event);
    }
    attr->is_off_cpu = attr->type == TYPE_SOFTWARE && event_matches(&event, "offcpu-time");
    profile->origin.has_data_mappings |= attr->maps_data;
}

static bool is_on(const Recording *recording, guint index, const char *pmu)
{
    const Attr *attr = index < recording->attrs->len ? recording->attrs->pdata[index] : NULL;
    return attr && g_str_has_prefix(pmu_of(recording, attr) ?: attr->name ?: "", pmu);
}

void recording_name_events(Recording *recording)
{
    bool is_arm = recording_machine(recording) == MACHINE_AARCH64;
    bool has_spe = is_arm && recording_has_spe(recording);
    for (guint i = 0; is_arm && i < recording->attrs->len; i++) {
        Attr *attr = recording->attrs->pdata[i];
        attr->is_spe = is_made_from_spe(attr, has_spe);
    }
    for (guint i = 0; i < recording->attrs->len; i++) {
        /* perf lists the small cores first, and what shows events one by one starts at the top. */
        bool swaps = is_on(recording, i, "cpu_atom") && is_on(recording, i + 1, "cpu_core");
        if (swaps)
            add_event(recording, i + 1);
        add_event(recording, i);
        i += swaps;
    }
}
