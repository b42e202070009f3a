#include "events/tables.h"

#include "events/arm.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <string.h>

enum {
    /* Bits of an x86 event select register. */
    CONTROL_BITS = 0x530000, /* user, kernel, interrupt, enable: the kernel sets these itself */
    MASK_BITS = 0xff00,
    EDGE_BIT = 1 << 18,
    ANY_THREAD_BIT = 1 << 21,
    INVERT_BIT = 1 << 23,
    THRESHOLD_SHIFT = 24,

    MOST_CODE_WORDS = 8,
};

/*
 * libpfm's state is global, so ours is too. It is loaded on first use, since relocating its tables
 * would add more than a millisecond to the start of every command.
 */
static struct {
    pthread_mutex_t lock;
    bool tried;
    bool ready;
    typeof(pfm_get_pmu_info) *pmu_info;
    typeof(pfm_get_event_next) *next_event;
    typeof(pfm_get_event_info) *event_info;
    typeof(pfm_get_event_attr_info) *attribute_info;
    typeof(pfm_get_os_event_encoding) *encode;
} pfm = {.lock = PTHREAD_MUTEX_INITIALIZER};

typedef struct {
    uint64_t config;
    uint64_t config1;
} Code;

static bool load(void)
{
    void *library = dlopen("libpfm.so.4", RTLD_NOW);
    if (!library)
        return false;
    typeof(pfm_initialize) *initialize = dlsym(library, "pfm_initialize");
    return initialize && (pfm.pmu_info = dlsym(library, "pfm_get_pmu_info")) &&
           (pfm.next_event = dlsym(library, "pfm_get_event_next")) &&
           (pfm.event_info = dlsym(library, "pfm_get_event_info")) &&
           (pfm.attribute_info = dlsym(library, "pfm_get_event_attr_info")) &&
           (pfm.encode = dlsym(library, "pfm_get_os_event_encoding")) &&
           initialize() == PFM_SUCCESS;
}

/* The index of a table's first event, or -1. */
static int first_event(const char *table)
{
    if (!pfm.tried)
        pfm.ready = load();
    pfm.tried = true;
    for (int id = PFM_PMU_NONE; pfm.ready && id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm.pmu_info(id, &pmu) == PFM_SUCCESS && strcmp(pmu.name, table) == 0)
            return pmu.first_event;
    }
    return -1;
}

static bool get_event(int index, pfm_event_info_t *event)
{
    *event = (pfm_event_info_t){.size = sizeof *event};
    return pfm.event_info(index, PFM_OS_NONE, event) == PFM_SUCCESS;
}

/* False if the attribute is a modifier. */
static bool get_mask(const pfm_event_info_t *event, int index, pfm_event_attr_info_t *mask)
{
    *mask = (pfm_event_attr_info_t){.size = sizeof *mask};
    return pfm.attribute_info(event->idx, index, PFM_OS_NONE, mask) == PFM_SUCCESS &&
           mask->type == PFM_ATTR_UMASK;
}

/* A name is given to a code only if libpfm encodes it back to that code. */
static bool encodes_as(const char *table, const char *name, Code code)
{
    g_autofree char *full_name = g_strconcat(table, "::", name, NULL);
    uint64_t words[MOST_CODE_WORDS] = {0};
    pfm_pmu_encode_arg_t result = {.size = sizeof result, .codes = words, .count = MOST_CODE_WORDS};
    return pfm.encode(full_name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &result) == PFM_SUCCESS &&
           (words[0] & ~(uint64_t)CONTROL_BITS) == code.config && words[1] == code.config1;
}

static bool found(TableEntry *entry, const char *name, const char *description)
{
    *entry = (TableEntry){g_strdup(name), g_strdup(description)};
    return true;
}

static bool has_masks(const pfm_event_info_t *event)
{
    pfm_event_attr_info_t mask;
    for (int i = 0; i < event->nattrs; i++)
        if (get_mask(event, i, &mask))
            return true;
    return false;
}

static bool match_listed(const char *table, const pfm_event_info_t *event, Code code,
                         TableEntry *entry)
{
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask;
        if (!get_mask(event, i, &mask))
            continue;
        g_autofree char *name = g_strconcat(event->name, ":", mask.name, NULL);
        /* An alias may be the only name for a mask with modifiers, as STALL_CYCLES is. */
        bool is_mere_alias = mask.equiv && !strchr(mask.equiv, '=');
        if (!is_mere_alias && encodes_as(table, name, code))
            return found(entry, name, mask.desc);
    }
    return !has_masks(event) && encodes_as(table, event->name, code) &&
           found(entry, event->name, event->desc);
}

/* The one mask that has these bits, or else a mask for each bit; NULL if some bit has no name. */
static char *name_masks(const pfm_event_info_t *event, uint64_t bits)
{
    g_autoptr(GString) names = g_string_new(NULL);
    uint64_t left = bits;
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask;
        if (!get_mask(event, i, &mask) || mask.equiv)
            continue;
        if (mask.code == bits)
            return g_strconcat(":", mask.name, NULL);
        if (__builtin_popcountll(mask.code) == 1 && mask.code & left) {
            g_string_append_printf(names, ":%s", mask.name);
            left &= ~mask.code;
        }
    }
    return left ? NULL : g_strdup(names->str);
}

static char *name_modifiers(Code code)
{
    GString *name = g_string_new(NULL);
    unsigned threshold = code.config >> THRESHOLD_SHIFT & 0xff;
    if (threshold)
        g_string_append_printf(name, ":c=%u", threshold);
    if (code.config & INVERT_BIT)
        g_string_append(name, ":i=1");
    if (code.config & EDGE_BIT)
        g_string_append(name, ":e=1");
    if (code.config & ANY_THREAD_BIT)
        g_string_append(name, ":t=1");
    if (code.config1)
        g_string_append_printf(name, ":ldlat=%" PRIu64, code.config1);
    return g_string_free(name, FALSE);
}

static bool match_composed(const char *table, const pfm_event_info_t *event, Code code,
                           TableEntry *entry)
{
    unsigned bits = (code.config & MASK_BITS) >> 8;
    g_autofree char *masks = name_masks(event, bits);
    g_autofree char *modifiers = name_modifiers(code);
    if (!masks)
        return false;
    g_autofree char *name = g_strconcat(event->name, masks, modifiers, NULL);
    /* libpfm refuses to combine most masks by name, but takes their sum. */
    g_autofree char *sum = g_strdup_printf("%s:0x%x%s", event->name, bits, modifiers);
    if (!encodes_as(table, name, code) && !(bits && encodes_as(table, sum, code)))
        return false;
    return found(entry, name, event->desc);
}

/* On Arm and POWER an event is one number. */
static bool match_number(G_GNUC_UNUSED const char *table, const pfm_event_info_t *event, Code code,
                         TableEntry *entry)
{
    return event->code == code.config && !code.config1 && found(entry, event->name, event->desc);
}

typedef bool Matcher(const char *table, const pfm_event_info_t *event, Code code,
                     TableEntry *entry);

static bool search(const char *table, Matcher *match, Code code, TableEntry *entry)
{
    for (int index = first_event(table); index >= 0; index = pfm.next_event(index)) {
        pfm_event_info_t event;
        if (get_event(index, &event) && !event.equiv &&
            (uint8_t)event.code == (uint8_t)code.config && match(table, &event, code, entry))
            return true;
    }
    return false;
}

bool tables_have(const char *table)
{
    pthread_mutex_lock(&pfm.lock);
    bool is_there = g_str_equal(table, ARM_COMMON_TABLE) || first_event(table) >= 0;
    pthread_mutex_unlock(&pfm.lock);
    return is_there;
}

bool tables_decode(const char *table, uint64_t config, uint64_t config1, TableEntry *entry)
{
    if (g_str_equal(table, ARM_COMMON_TABLE)) {
        const ArmEvent *event = arm_common_event(config);
        return event && found(entry, event->name, event->description);
    }
    bool is_x86 = !g_str_has_prefix(table, "arm_") && !g_str_has_prefix(table, "power");
    Code code = {is_x86 ? config & ~(uint64_t)CONTROL_BITS : config, config1};
    pthread_mutex_lock(&pfm.lock);
    bool known = is_x86 ? search(table, match_listed, code, entry) ||
                              search(table, match_composed, code, entry)
                        : search(table, match_number, code, entry);
    pthread_mutex_unlock(&pfm.lock);
    return known;
}

/* oprofile writes some masks into the name: INST_RETIRED_ANY_P is INST_RETIRED:ANY_P. */
static bool describe(const pfm_event_info_t *event, const char *name, uint32_t unit_mask,
                     TableEntry *entry)
{
    size_t length = strlen(event->name);
    if (g_ascii_strncasecmp(name, event->name, length) != 0)
        return false;
    const char *rest = name + length;
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask;
        if (!get_mask(event, i, &mask))
            continue;
        if (*rest ? *rest == '_' && g_ascii_strcasecmp(rest + 1, mask.name) == 0
                  : !mask.equiv && mask.code == unit_mask) {
            entry->name = g_strconcat(event->name, ":", mask.name, NULL);
            entry->description = g_strdup(mask.desc);
            return true;
        }
    }
    return !*rest && found(entry, event->name, event->desc);
}

bool tables_describe(const char *table, const char *name, uint32_t unit_mask, TableEntry *entry)
{
    bool known = false;
    pthread_mutex_lock(&pfm.lock);
    for (int index = first_event(table); index >= 0 && !known; index = pfm.next_event(index)) {
        pfm_event_info_t event;
        known = get_event(index, &event) && describe(&event, name, unit_mask, entry);
    }
    pthread_mutex_unlock(&pfm.lock);
    return known;
}

void table_entry_clear(TableEntry *entry)
{
    g_free(entry->name);
    g_free(entry->description);
}
