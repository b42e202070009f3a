#include "events/events.h"

#include "events/cpus.h"
#include "events/kinds.h"
#include "events/spelling.h"
#include "events/tables.h"
#include "events/twins.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

/* By config. */
static const char *const hardware_names[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};
static const char *const software_names[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

/* Other names that perf takes for the same events, as Spelling.words. */
static const char *const aliases[][2] = {
    {"cpu_cycles", "cycles"},
    {"branch_instructions", "branches"},
    {"idle_cycles_frontend", "stalled_cycles_frontend"},
    {"idle_cycles_backend", "stalled_cycles_backend"},
    {"faults", "page_faults"},
    {"cs", "context_switches"},
    {"migrations", "cpu_migrations"},
};

static char *cache_event_name(uint32_t config)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const outcomes[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
    uint32_t cache = config & 0xff, operation = config >> 8 & 0xff, missed = config >> 16;
    if (cache >= G_N_ELEMENTS(caches) || operation >= G_N_ELEMENTS(outcomes) || missed > 1)
        return NULL;
    return g_strdup_printf("%s-%s", caches[cache], outcomes[operation][missed]);
}

/* The name of an event that the kernel defines for all machines, or NULL. */
static char *generic_name(const EventSpec *spec)
{
    uint32_t config = (uint32_t)spec->config; /* the top half is a hybrid CPU's PMU type */
    if (!spec->has_attr)
        return NULL;
    if (spec->type == PERF_TYPE_HARDWARE && config < G_N_ELEMENTS(hardware_names))
        return g_strdup(hardware_names[config]);
    if (spec->type == PERF_TYPE_SOFTWARE && spec->config < G_N_ELEMENTS(software_names))
        return g_strdup(software_names[config]);
    return spec->type == PERF_TYPE_HW_CACHE ? cache_event_name(config) : NULL;
}

static bool is_core_code(const EventSpec *spec)
{
    if (spec->type < PERF_TYPE_MAX && spec->type != PERF_TYPE_RAW)
        return false;
    return spec->pmu ? spelling_among(spec->pmu, "cpu cpu_* armv*") : spec->type == PERF_TYPE_RAW;
}

/* What perf's -e would take, for an event whose name was not recorded. */
static char *name_from_attr(const EventSpec *spec)
{
    if (!spec->has_attr)
        return g_strdup("unknown");
    g_autofree char *generic = generic_name(spec);
    uint32_t hybrid_type = spec->config >> 32;
    if (generic && hybrid_type && spec->pmu && g_str_has_prefix(spec->pmu, "cpu_"))
        return g_strdup_printf("%s/%s/", spec->pmu, generic);
    if (generic && hybrid_type)
        return g_strdup_printf("cpu_%" PRIu32 "/%s/", hybrid_type, generic);
    if (generic)
        return g_steal_pointer(&generic);
    if (is_core_code(spec) && !spec->config1 && !g_str_has_prefix(spec->pmu ?: "", "cpu_"))
        return g_strdup_printf("r%04" PRIx64, spec->config);
    GString *name = g_string_new(spec->pmu ? spec->pmu : is_core_code(spec) ? "cpu" : NULL);
    if (!name->len)
        g_string_printf(name, "type%" PRIu32, spec->type);
    g_string_append_printf(name, "/config=0x%" PRIx64, spec->config);
    if (spec->config1)
        g_string_append_printf(name, ",config1=0x%" PRIx64, spec->config1);
    return g_string_free(g_string_append_c(name, '/'), FALSE);
}

static EventKind kind_of_attr(const EventSpec *spec)
{
    g_autofree char *generic = generic_name(spec);
    if (generic)
        return kind_of_name(generic);
    bool is_traced = spec->type == PERF_TYPE_TRACEPOINT || spec->type == PERF_TYPE_BREAKPOINT ||
                     (spec->pmu && spelling_among(spec->pmu, "kprobe uprobe"));
    return spec->has_attr && is_traced ? EVENT_NOT_MEMORY : EVENT_UNKNOWN;
}

static bool counts_nanoseconds(const EventSpec *spec, const Spelling *spelling)
{
    if (spec->has_attr && spec->type == PERF_TYPE_SOFTWARE &&
        spec->config <= PERF_COUNT_SW_TASK_CLOCK)
        return true;
    return spelling_among(spelling->words, "cpu_clock task_clock wait offcpu_time");
}

/* The description of a raw event starts with its code, which is how event_matches() knows it. */
static void decode_raw(const EventSpec *spec, const Spelling *spelling, StringPool *strings,
                       Event *event)
{
    uint64_t config = spec->config;
    bool is_known = spec->has_attr ? is_core_code(spec)
                                   : spelling_is_core(spelling) && spelling_code(spelling, &config);
    const char *table =
        is_known ? cpu_table_for_id(spec->cpu_id, spec->pmu ?: spelling->pmu) : NULL;
    g_auto(TableEntry) entry = {0};
    if (!table || !tables_decode(table, config, spec->config1, &entry))
        return;
    event->kind = kind_of_name(entry.name);
    event->description =
        string_pool_printf(strings, "r%04" PRIx64 ": %s", config, entry.description);
    if (spelling_is_raw(spelling) && pmu_is_of_core_kind(spelling->pmu))
        event->name =
            string_pool_printf(strings, "%s/%s/%s", spelling->pmu, entry.name, spelling->modifiers);
    else if (spelling_is_raw(spelling))
        event->name = string_pool_printf(strings, "%s%s%s", entry.name,
                                         *spelling->modifiers ? ":" : "", spelling->modifiers);
}

static void describe_oprofile(const EventSpec *spec, StringPool *strings, Event *event)
{
    const char *table = cpu_table_for_name(spec->cpu);
    g_autofree char *name = g_strndup(event->name, strcspn(event->name, ":@ "));
    g_auto(TableEntry) entry = {0};
    if (!table || !tables_describe(table, name, spec->unit_mask, &entry))
        return;
    event->kind = kind_of_name(entry.name);
    event->description = string_pool_printf(strings, "%s: %s", entry.name, entry.description);
}

void event_identify(const EventSpec *spec, StringPool *strings, Event *event)
{
    g_autofree char *name = spec->name && *spec->name ? g_strdup(spec->name) : name_from_attr(spec);
    g_auto(Spelling) spelling = spelling_parse(name);
    event->name = string_pool_keep(strings, name);
    event->in_nanoseconds = counts_nanoseconds(spec, &spelling);
    /* The user may have chosen the name, so the attr decides, except for the samples of waits. */
    EventKind named = kind_of_name(name), coded = kind_of_attr(spec);
    event->kind = coded == EVENT_UNKNOWN || named == EVENT_WAIT ? named : coded;
    if (event->kind == EVENT_UNKNOWN || spelling_is_raw(&spelling))
        decode_raw(spec, &spelling, strings, event);
    if (!spec->has_attr && spec->cpu && !spelling_is_raw(&spelling))
        describe_oprofile(spec, strings, event);
}

static const char *usual_words(const Spelling *spelling)
{
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_str_equal(spelling->words, aliases[i][0]))
            return aliases[i][1];
    return spelling->words;
}

static bool has_code(const Event *event, const Spelling *spelling, uint64_t wanted)
{
    uint64_t config;
    if (spelling_code(spelling, &config))
        return config == wanted;
    g_autofree char *prefix = g_strdup_printf("r%04" PRIx64 ": ", wanted);
    return event->description && g_str_has_prefix(event->description, prefix);
}

static bool means_same(const Event *event, const Spelling *name, const Spelling *pattern)
{
    uint64_t config;
    if (spelling_code(pattern, &config))
        return has_code(event, name, config);
    if (strpbrk(pattern->base, ",@ "))
        return g_ascii_strcasecmp(name->base, pattern->base) == 0;
    /* A name without a unit mask means the event with any. */
    size_t length = strlen(pattern->words);
    return g_str_equal(usual_words(name), usual_words(pattern)) ||
           (g_str_has_prefix(name->words, pattern->words) && strchr(":.", name->base[length]));
}

bool event_matches(const Event *event, const char *pattern)
{
    if (g_str_equal(event->name, pattern))
        return true;
    g_auto(Spelling) name = spelling_parse(event->name);
    g_auto(Spelling) wanted = spelling_parse(pattern);
    bool pmu_fits = !*wanted.pmu || g_str_equal(wanted.pmu, *name.pmu ? name.pmu : "cpu");
    bool modifiers_fit = !wanted.modifiers[strspn(wanted.modifiers, name.modifiers)];
    return *wanted.base && pmu_fits && modifiers_fit && means_same(event, &name, &wanted);
}
