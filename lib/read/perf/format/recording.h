/* What a perf.data file says about itself: its events, its machine and where its records are. */
#pragma once

#include "read/format.h"
#include "read/perf/format/attr.h"
#include "read/perf/format/stream.h"

enum { MOST_EVENT_IDS = 1 << 22 };

#define KERNEL_NAME "[kernel.kallsyms]"

/* A field in the raw data of a tracepoint's samples. */
typedef struct {
    uint16_t offset;
    uint16_t size; /* zero if there is no such field */
} TracedField;

typedef struct {
    TracedField prev_pid;
    TracedField prev_state;
    TracedField next_pid;
    bool is_described; /* by the recording's tracing data */
} SwitchLayout;

typedef struct {
    const Input *input;
    Profile *profile;
    bool swapped;
    bool is_directory; /* its records are spread over data.N files */
    GArray *files;     /* FileRange; all but the first have descriptors of their own */
    GPtrArray *attrs;
    Interner ids;           /* EventOwner */
    bool needs_ids;         /* there are several events, and records say whose they are */
    bool trailers_differ;   /* between events, in their layout */
    bool has_times;         /* all records carry one; otherwise their order in the file must do */
    GHashTable *build_ids;  /* by path; unknown for one that is listed with several */
    GHashTable *pmu_names;  /* by type */
    GHashTable *type_names; /* by config: how the oldest recordings name their events */
    SwitchLayout sched_switch;
    GKeyFile *notes;         /* from hotlock-record, or NULL */
    EventId breakpoint_time; /* zero unless that used breakpoints */
    struct {
        uint64_t time_of_day; /* zero if the recording does not say */
        uint64_t moment;      /* the same instant on its own clock */
    } reference;
} Recording;

typedef struct {
    uint64_t id;
    Attr *attr;
} EventOwner;

void recording_init(Recording *recording, const Input *input, Profile *profile);
void recording_clear(Recording *recording);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recording, recording_clear)

/* Reads the header and all the sections but the data. */
bool recording_read_header(Recording *recording, GError **error);
bool recording_has_magic(Cursor head);

/* Reads a feature from a part of the main file. False if that is not all there. */
bool recording_read_feature(Recording *recording, unsigned number, uint64_t offset, uint64_t size);

/* False past the limits above. */
bool recording_add_attr(Recording *recording, Cursor attr, Cursor ids);

/* These take what a file keeps in sections, and a pipe in records. */
bool recording_wants_feature(uint64_t number);
void recording_add_feature(Recording *recording, uint64_t number, Cursor section);
void recording_add_build_id(Recording *recording, Record *record);
void recording_add_event_type(Recording *recording, Cursor *entry);

/* Gives the profile its events, by all that has been read of their names. */
void recording_name_events(Recording *recording);

/* Whether the samples of some event have one of those fields. */
bool recording_has_fields(const Recording *recording, uint64_t fields);

/* Whether it was recorded with Arm's Statistical Profiling Extension. */
bool recording_has_spe(const Recording *recording);

/* Gives the events their markers, and the origin the rest. Returns the span of the run. */
TimeSpan recording_apply_notes(Recording *recording);

bool recording_has_breakpoint_at(const Recording *recording, uint64_t address);

/* A process's role, to be freed; or NULL. */
char *recording_role(const Recording *recording, int32_t pid);

/* NULL if no event has that id. */
static inline Attr *recording_attr_by_id(const Recording *recording, uint64_t id)
{
    uint32_t index = interner_find(&recording->ids, &id, sizeof id);
    if (index != NOT_INTERNED)
        return ((EventOwner *)interner_item(&recording->ids, index))->attr;
    /* perf leaves the id zero in records of its own making. */
    return (id == 0 || !recording->needs_ids) && recording->attrs->len ? recording->attrs->pdata[0]
                                                                       : NULL;
}

static inline const Attr *recording_sample_attr(const Recording *recording, const Record *sample)
{
    const Attr *first = recording->attrs->len ? recording->attrs->pdata[0] : NULL;
    if (!first || !recording->needs_ids)
        return first;
    Cursor id = cursor_ahead(sample->body, first->offsets.id);
    return recording_attr_by_id(recording, cursor_u64(&id));
}

/* The end of a kernel record that is not a sample. */
typedef struct {
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    uint64_t time; /* as recording_moment() gives it */
} Trailer;

/* When a record happened, for comparing with other records. */
static inline uint64_t recording_moment(const Recording *recording, const Record *record,
                                        uint64_t time)
{
    return recording->has_times ? time : record->number;
}

/* Records that perf made up may be too short for a trailer; the cursor then reads zero. */
static inline Cursor trailer_field(const Record *record, size_t distance)
{
    return cursor_ahead(record->body, cursor_left(&record->body) - distance);
}

/* It fills in the caller's, since copying a struct that was just written stalls the processor. */
static inline void recording_trailer(const Recording *recording, const Record *record,
                                     Trailer *trailer)
{
    const Attr *attr = recording->attrs->len ? recording->attrs->pdata[0] : NULL;
    if (!attr || !attr->has_trailers) {
        *trailer = (Trailer){UNKNOWN_ID, UNKNOWN_ID, UNKNOWN_ID, record->number};
        return;
    }
    if (recording->trailers_differ) {
        Cursor id = trailer_field(record, attr->trailer.id);
        attr = recording_attr_by_id(recording, cursor_u64(&id)) ?: attr;
    }
    Cursor task = trailer_field(record, attr->trailer.task);
    Cursor cpu = trailer_field(record, attr->trailer.cpu);
    Cursor time = trailer_field(record, attr->trailer.time);
    trailer->pid = attr->trailer.task ? (int32_t)cursor_u32(&task) : UNKNOWN_ID;
    trailer->tid = attr->trailer.task ? (int32_t)cursor_u32(&task) : UNKNOWN_ID;
    trailer->cpu = attr->trailer.cpu ? (int32_t)cursor_u32(&cpu) : UNKNOWN_ID;
    uint64_t stamp = cursor_u64(&time);
    trailer->time = recording_moment(recording, record, stamp == UINT64_MAX ? 0 : stamp);
}

static inline uint64_t recording_trailer_time(const Recording *recording, const Record *record)
{
    Trailer trailer;
    recording_trailer(recording, record, &trailer);
    return trailer.time;
}

/* One that does not name its machine can only be unwound on the one that has its files. */
Machine recording_machine(const Recording *recording);
