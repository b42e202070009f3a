#include "read/perf/side_band.h"

#include "base/text.h"
#include "read/perf/skim.h"

#include <inttypes.h>

static void note_switch(Notes *notes, const Record *record)
{
    uint64_t time = recording_trailer(notes->recording, record).time;
    if (!notes->recording->has_times || !time)
        return;
    notes->switches++;
    notes->switch_span = time_span_join(notes->switch_span, (TimeSpan){time, time});
}

static bool add_attr(Recording *recording, Cursor *body)
{
    Cursor size_field = cursor_ahead(*body, sizeof(uint32_t));
    uint32_t size = cursor_u32(&size_field);
    Cursor attr = cursor_take(body, MAX(size, SMALLEST_ATTR), 1);
    return !body->failed && recording_add_attr(recording, attr, *body);
}

static void update_event(Recording *recording, Cursor *body)
{
    enum { UPDATE_NAME = 2 };
    uint64_t what = cursor_u64(body);
    Attr *attr = recording_attr_by_id(recording, cursor_u64(body));
    g_autofree char *name = cursor_text(body, cursor_left(body));
    if (what == UPDATE_NAME && attr && *name)
        attr->name = string_pool_keep(recording->profile->strings, name);
}

/* False if the record is damaged. Unknown types are no concern of ours. */
static bool note_record(Notes *notes, Record *record)
{
    Recording *recording = notes->recording;
    Cursor *body = &record->body;
    notes->has_new_header |= record->type >= RECORD_ATTR && !record_is_plain(record);
    switch (record->type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
        notes->maps_timed_out |= (record->misc & MISC_MAPS_TIMED_OUT) != 0;
        return tasks_add(notes->tasks, record);
    case RECORD_KSYMBOL:
    case RECORD_COMM:
    case RECORD_FORK:
        return tasks_add(notes->tasks, record);
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        note_switch(notes, record);
        break;
    case RECORD_EXIT:
        notes->last_exit = MAX(notes->last_exit, recording_trailer(recording, record).time);
        break;
    case RECORD_LOST:
        notes->lost_records += take_lost(body);
        break;
    case RECORD_LOST_SAMPLES:
        notes->lost_samples += record->misc & MISC_LOST_TO_FILTER ? 0 : cursor_u64(body);
        break;
    case RECORD_ATTR:
        return add_attr(recording, body);
    case RECORD_EVENT_TYPE:
        recording_add_event_type(recording, body);
        break;
    case RECORD_BUILD_ID:
        recording_add_build_id(recording, record);
        break;
    case RECORD_EVENT_UPDATE:
        update_event(recording, body);
        break;
    case RECORD_FEATURE: {
        uint64_t number = cursor_u64(body);
        recording_add_feature(recording, number, *body);
        break;
    }
    default:
        break;
    }
    return !body->failed;
}

void notes_take(Notes *notes, Record *record, uint64_t end)
{
    if (!note_record(notes, record) && !notes->damaged++)
        notes->first_damage = end;
}

void notes_report_losses(const Notes *notes)
{
    Profile *profile = notes->recording->profile;
    const char *name = notes->recording->input->name;
    /* Newer versions of perf report the same drops in both ways. */
    profile->lost.samples = MAX(notes->lost_records, notes->lost_samples);
    if (profile->lost.samples)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: the kernel dropped %s sample%s; record with a larger buffer (-m) or a lower "
                 "rate (-F)",
                 name, text_grouped(profile->lost.samples).text,
                 text_plural(profile->lost.samples));
    if (notes->damaged)
        diagnose(profile->diagnostics, SEVERITY_LOSS,
                 "%s: skipped %s damaged record%s, the first just before byte %" PRIu64, name,
                 text_grouped(notes->damaged).text, text_plural(notes->damaged),
                 notes->first_damage);
    if (notes->trace_size)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: skipped %s bytes of AUX hardware trace; perf inject --itrace turns it into "
                 "samples",
                 name, text_grouped(notes->trace_size).text);
    if (notes->maps_timed_out)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: perf gave up listing a process's mappings, so some code is [unknown]; record "
                 "with a larger --proc-map-timeout",
                 name);
}
