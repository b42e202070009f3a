/* The header's features: the machine, the names of the events, and the build ids. */
#include "image/elf/elf_file.h"
#include "read/perf/format/sched_switch.h"

typedef void FeatureReader(Recording *recording, Cursor *section);

static char *take_string(Cursor *section)
{
    return cursor_text(section, cursor_u32(section));
}

/* NULL for an empty string. */
static const char *keep_string(Recording *recording, Cursor *section)
{
    g_autofree char *text = take_string(section);
    return *text ? string_pool_keep(recording->profile->strings, text) : NULL;
}

void recording_add_build_id(Recording *recording, Record *record)
{
    CpuMode mode = record->misc & MISC_MODE_MASK;
    Cursor *body = &record->body;
    cursor_skip(body, 4); /* pid */
    BuildId id;
    const uint8_t *bytes = cursor_bytes(body, sizeof id.bytes);
    uint8_t size = cursor_u8(body);
    cursor_skip(body, 3);
    if (body->failed || mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER)
        return;
    memcpy(id.bytes, bytes, sizeof id.bytes);
    id.size = record->misc & MISC_BUILD_ID_SIZE ? MIN(size, sizeof id.bytes) : sizeof id.bytes;
    char *path = cursor_text(body, cursor_left(body));
    /* The kernel's entry may bear the path of its vmlinux, which no mapping does. */
    if (mode == MODE_KERNEL && !strstr(path, ".ko") && path[0] != '[')
        g_hash_table_insert(recording->build_ids, g_strdup(KERNEL_NAME), g_memdup2(&id, sizeof id));
    /* Containers have different files at one path, and nothing says which process had which. */
    const BuildId *known = g_hash_table_lookup(recording->build_ids, path);
    if (known && path[0] == '/' && !build_id_equal(known, &id))
        id = (BuildId){0};
    g_hash_table_insert(recording->build_ids, path, g_memdup2(&id, sizeof id));
}

void recording_add_event_type(Recording *recording, Cursor *entry)
{
    enum { NAME_SIZE = 64 };
    uint64_t config = cursor_u64(entry);
    char *name = cursor_text(entry, MIN(NAME_SIZE, cursor_left(entry)));
    g_hash_table_insert(recording->type_names, g_memdup2(&config, sizeof config), name);
}

static void read_build_ids(Recording *recording, Cursor *section)
{
    for (Record record; record_take(section, UINT32_MAX, &record);)
        recording_add_build_id(recording, &record);
}

static void read_cpu_count(Recording *recording, Cursor *section)
{
    cursor_skip(section, 4); /* those present; those online follow */
    recording->profile->origin.cpu_count = cursor_u32(section);
}

static void read_event_names(Recording *recording, Cursor *section)
{
    uint32_t count = cursor_u32(section), attr_size = cursor_u32(section);
    for (uint32_t i = 0; i < MIN(count, recording->attrs->len); i++) {
        cursor_skip(section, attr_size);
        uint32_t id_count = cursor_u32(section);
        const char *name = keep_string(recording, section);
        Cursor ids = cursor_take(section, id_count, sizeof(uint64_t));
        Attr *attr = id_count ? recording_attr_by_id(recording, cursor_u64(&ids)) : NULL;
        if (!attr || !recording->needs_ids)
            attr = recording->attrs->pdata[i];
        if (name && !section->failed)
            attr->name = name;
    }
}

static void read_pmu_names(Recording *recording, Cursor *section)
{
    for (uint32_t count = cursor_u32(section); count > 0 && !section->failed; count--) {
        uint32_t type = cursor_u32(section);
        g_hash_table_insert(recording->pmu_names, GUINT_TO_POINTER(type), take_string(section));
    }
}

static void read_directory_version(Recording *recording, Cursor *section)
{
    recording->is_directory = cursor_u64(section) > 0;
}

static void read_clock_data(Recording *recording, Cursor *section)
{
    cursor_skip(section, 8); /* the version, and which clock */
    recording->reference.time_of_day = cursor_u64(section);
    recording->reference.moment = cursor_u64(section);
}

/* A feature has a reader, or is one string of the origin. */
static const struct {
    FeatureReader *read;
    size_t origin_field;
} features[] = {
    [FEATURE_TRACING_DATA] = {sched_switch_find_layout},
    [FEATURE_BUILD_ID] = {read_build_ids},
    [FEATURE_HOSTNAME] = {NULL, offsetof(Origin, host)},
    [FEATURE_OSRELEASE] = {NULL, offsetof(Origin, kernel_release)},
    [FEATURE_ARCH] = {NULL, offsetof(Origin, architecture)},
    [FEATURE_NRCPUS] = {read_cpu_count},
    [FEATURE_CPUDESC] = {NULL, offsetof(Origin, cpu)},
    [FEATURE_CPUID] = {NULL, offsetof(Origin, cpu_id)},
    [FEATURE_EVENT_DESC] = {read_event_names},
    [FEATURE_PMU_MAPPINGS] = {read_pmu_names},
    [FEATURE_DIR_FORMAT] = {read_directory_version},
    [FEATURE_CLOCK_DATA] = {read_clock_data},
};

bool recording_wants_feature(uint64_t number)
{
    return number < G_N_ELEMENTS(features) &&
           (features[number].read || features[number].origin_field);
}

void recording_add_feature(Recording *recording, uint64_t number, Cursor section)
{
    /* A pipe closes its features with an empty one, whose number may be anyone's. */
    if (!recording_wants_feature(number) || cursor_left(&section) == 0)
        return;
    if (features[number].read)
        features[number].read(recording, &section);
    else
        G_STRUCT_MEMBER(const char *, &recording->profile->origin, features[number].origin_field) =
            keep_string(recording, &section);
}
