#include "read/perf/format/recording.h"

#include "base/text.h"

#include <sys/utsname.h>
#include <unistd.h>

void recording_init(Recording *recording, const Input *input, Profile *profile)
{
    *recording = (Recording){
        .input = input,
        .profile = profile,
        .files = g_array_new(FALSE, FALSE, sizeof(FileRange)),
        .attrs = g_ptr_array_new_with_free_func(g_free),
        .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .pmu_names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .type_names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
    };
    interner_init(&recording->ids, sizeof(uint64_t), sizeof(EventOwner));
}

void recording_clear(Recording *recording)
{
    for (guint i = 1; i < recording->files->len; i++)
        close(g_array_index(recording->files, FileRange, i).fd);
    g_array_unref(recording->files);
    g_ptr_array_unref(recording->attrs);
    interner_clear(&recording->ids);
    g_hash_table_unref(recording->build_ids);
    g_hash_table_unref(recording->pmu_names);
    g_hash_table_unref(recording->type_names);
    g_clear_pointer(&recording->notes, g_key_file_unref);
}

/* The kernel's ABI has all events keep their id in the same place, so the first one tells. */
static void update_layout(Recording *recording, const Attr *added)
{
    const Attr *first = recording->attrs->pdata[0];
    recording->has_times = (added == first || recording->has_times) && added->has_trailers &&
                           (added->fields & HAS_TIME);
    recording->trailers_differ |=
        memcmp(&added->trailer, &first->trailer, sizeof added->trailer) != 0;
    recording->needs_ids = added != first && attr_id_field(first);
}

bool recording_add_attr(Recording *recording, Cursor attr, Cursor ids)
{
    if (recording->attrs->len == MOST_EVENTS ||
        recording->ids.count + cursor_left(&ids) / sizeof(uint64_t) > MOST_EVENT_IDS)
        return false;
    Attr *added = g_new(Attr, 1);
    *added = attr_parse(attr);
    g_ptr_array_add(recording->attrs, added);
    while (cursor_left(&ids) >= sizeof(uint64_t)) {
        uint64_t id = cursor_u64(&ids);
        ((EventOwner *)interner_get(&recording->ids, &id, sizeof id))->attr = added;
    }
    update_layout(recording, added);
    return true;
}

bool recording_has_fields(const Recording *recording, uint64_t fields)
{
    for (guint i = 0; i < recording->attrs->len; i++)
        if (((const Attr *)recording->attrs->pdata[i])->fields & fields)
            return true;
    return false;
}

static const char *noted_text(const Recording *recording, const char *key)
{
    g_autofree char *text = g_key_file_get_string(recording->notes, NOTES_RECORDING, key, NULL);
    return string_pool_keep(recording->profile->strings, text);
}

TimeSpan recording_apply_notes(Recording *recording)
{
    static const Event breakpoint_time = {BREAKPOINT_TIME, "time that the recording itself took",
                                          EVENT_NOT_MEMORY, .in_nanoseconds = true,
                                          .is_helper = true};
    GKeyFile *notes = recording->notes;
    if (!notes)
        return NO_TIME_SPAN;
    for (guint i = 0; i < recording->attrs->len; i++) {
        Attr *attr = recording->attrs->pdata[i];
        Event *event = profile_event(recording->profile, attr->event);
        g_autofree char *name = g_strndup(event->name, strcspn(event->name, "/"));
        attr->marker = notes_marker(
            notes, attr->type == TYPE_BREAKPOINT ? text_hex(attr->config1).text : name);
        event->is_helper = attr->type == TYPE_BREAKPOINT || attr->type == TYPE_TRACEPOINT;
        if (attr->marker && attr->type == TYPE_BREAKPOINT)
            recording->breakpoint_time = profile_add_event(recording->profile, &breakpoint_time);
    }
    Origin *origin = &recording->profile->origin;
    origin->run_output = noted_text(recording, "output");
    origin->lock_names = noted_text(recording, "lock-names");
    origin->unseen = noted_text(recording, "unseen") ?: "";
    TimeSpan span = {g_key_file_get_uint64(notes, NOTES_RECORDING, "start", NULL),
                     g_key_file_get_uint64(notes, NOTES_RECORDING, "end", NULL)};
    return span.first && span.first < span.last ? span : NO_TIME_SPAN;
}

bool recording_has_breakpoint_at(const Recording *recording, uint64_t address)
{
    for (guint i = 0; i < recording->attrs->len; i++) {
        const Attr *attr = recording->attrs->pdata[i];
        if (attr->marker && attr->type == TYPE_BREAKPOINT && attr->config1 == address)
            return true;
    }
    return false;
}

char *recording_role(const Recording *recording, int32_t pid)
{
    char key[16];
    g_snprintf(key, sizeof key, "%d", pid);
    return recording->notes ? g_key_file_get_string(recording->notes, NOTES_ROLES, key, NULL)
                            : NULL;
}

Machine recording_machine(const Recording *recording)
{
    struct utsname host;
    return machine_from_name(recording->profile->origin.architecture
                                 ?: uname(&host) == 0 ? host.machine
                                                      : "");
}
