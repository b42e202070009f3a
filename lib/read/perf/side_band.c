#include "read/perf/side_band.h"

#include "base/text.h"

#include <inttypes.h>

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
static bool note_record(SideBand *side_band, Record *record)
{
    Recording *recording = side_band->recording;
    Cursor *body = &record->body;
    switch (record->type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
        side_band->maps_timed_out |= (record->misc & MISC_MAPS_TIMED_OUT) != 0;
        return tasks_add(side_band->tasks, record);
    case RECORD_KSYMBOL:
    case RECORD_COMM:
    case RECORD_FORK:
        return tasks_add(side_band->tasks, record);
    case RECORD_EXIT:
        side_band->last_exit = MAX(side_band->last_exit, recording_trailer_time(recording, record));
        break;
    case RECORD_THROTTLE:
    case RECORD_UNTHROTTLE:
        throttling_take(side_band->throttling, recording, record);
        break;
    case RECORD_LOST:
        cursor_skip(body, sizeof(uint64_t)); /* id */
        side_band->lost_records += cursor_u64(body);
        break;
    case RECORD_LOST_SAMPLES:
        side_band->lost_samples += record->misc & MISC_LOST_TO_FILTER ? 0 : cursor_u64(body);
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

void side_band_take(SideBand *side_band, Record *record, uint64_t end)
{
    if (!note_record(side_band, record) && !side_band->damaged++)
        side_band->first_damage = end;
}

void side_band_report_losses(const SideBand *side_band)
{
    Profile *profile = side_band->recording->profile;
    const char *name = side_band->recording->input->name;
    /* Newer versions of perf report the same drops in both ways. */
    profile->lost.samples = MAX(side_band->lost_records, side_band->lost_samples);
    if (profile->lost.samples)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: the kernel dropped %s sample%s; record with a larger buffer (-m) or a lower "
                 "rate (-F)",
                 name, text_grouped(profile->lost.samples).text,
                 text_plural(profile->lost.samples));
    if (side_band->damaged)
        diagnose(profile->diagnostics, SEVERITY_LOSS,
                 "%s: skipped %s damaged record%s, the first just before byte %" PRIu64, name,
                 text_grouped(side_band->damaged).text, text_plural(side_band->damaged),
                 side_band->first_damage);
    if (side_band->trace_size && recording_has_spe(side_band->recording))
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: skipped %s bytes of AUX trace from Arm SPE; turn it into samples with perf "
                 "inject --itrace=M -i FILE -o spe.data, and read that",
                 name, text_grouped(side_band->trace_size).text);
    else if (side_band->trace_size)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: skipped %s bytes of AUX hardware trace; perf inject --itrace turns it into "
                 "samples",
                 name, text_grouped(side_band->trace_size).text);
    if (side_band->maps_timed_out)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: perf gave up listing a process's mappings, so some code is [unknown]; record "
                 "with a larger --proc-map-timeout",
                 name);
}
