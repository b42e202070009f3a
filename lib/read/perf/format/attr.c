#include "read/perf/format/attr.h"

enum {
    FLAG_INHERIT = 1,
    FLAG_FREQ = 10,
    FLAG_MMAP_DATA = 17,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_USE_CLOCKID = 25,
    FLAG_DEFER_CALLCHAIN = 38,
};

/* The kernel's default for perf_event_max_stack. */
enum { USUAL_MOST_FRAMES = 127 };

static void parse_flags(Cursor *bytes, Attr *attr)
{
    uint64_t flags = cursor_u64(bytes);
    /* A big-endian compiler fills a bit field from the top. */
    unsigned mirror = bytes->swapped == (G_BYTE_ORDER == G_LITTLE_ENDIAN) ? 63 : 0;
    attr->inherited = flags >> (FLAG_INHERIT ^ mirror) & 1;
    attr->by_frequency = flags >> (FLAG_FREQ ^ mirror) & 1;
    attr->maps_data = flags >> (FLAG_MMAP_DATA ^ mirror) & 1;
    attr->has_trailers = flags >> (FLAG_SAMPLE_ID_ALL ^ mirror) & 1;
    attr->has_own_clock = flags >> (FLAG_USE_CLOCKID ^ mirror) & 1;
    attr->defers_chains = flags >> (FLAG_DEFER_CALLCHAIN ^ mirror) & 1;
}

static size_t bytes_before(const Attr *attr, const uint64_t *order, uint64_t field)
{
    size_t size = 0;
    for (; *order != field; order++)
        size += attr->fields & *order ? sizeof(uint64_t) : 0;
    return size;
}

static const uint64_t sample_order[] = {HAS_IDENTIFIER, HAS_IP,  HAS_TID,       HAS_TIME,
                                        HAS_ADDR,       HAS_ID,  HAS_STREAM_ID, HAS_CPU,
                                        HAS_PERIOD,     HAS_READ};

static uint16_t offset_of(const Attr *attr, uint64_t field)
{
    return attr->fields & field ? bytes_before(attr, sample_order, field) : NO_FIELD;
}

static SampleOffsets sample_offsets(const Attr *attr)
{
    SampleOffsets offsets = {
        .id = offset_of(attr, attr_id_field(attr)),
        .ip = offset_of(attr, HAS_IP),
        .time = offset_of(attr, HAS_TIME),
        .cpu = offset_of(attr, HAS_CPU),
        .end = bytes_before(attr, sample_order, HAS_READ),
    };
    for (size_t number = 0; number < G_N_ELEMENTS(offsets.registers); number++) {
        bool is_there = attr->user_registers >> number & 1;
        offsets.registers[number] = is_there ? offsets.registers_end : NO_FIELD;
        offsets.registers_end += is_there ? sizeof(uint64_t) : 0;
    }
    return offsets;
}

static uint8_t distance_of(const Attr *attr, uint64_t field)
{
    static const uint64_t backwards[] = {HAS_IDENTIFIER, HAS_CPU,  HAS_STREAM_ID,
                                         HAS_ID,         HAS_TIME, HAS_TID};
    return attr->fields & field ? bytes_before(attr, backwards, field) + sizeof(uint64_t) : 0;
}

/* The fields that an older, shorter attr lacks read as zero, which is what they mean. */
Attr attr_parse(Cursor bytes)
{
    Attr attr = {.type = cursor_u32(&bytes)};
    cursor_skip(&bytes, 4); /* size */
    attr.config = cursor_u64(&bytes);
    attr.period = cursor_u64(&bytes);
    attr.fields = cursor_u64(&bytes);
    attr.read_format = cursor_u64(&bytes);
    parse_flags(&bytes, &attr);
    cursor_skip(&bytes, 8); /* wakeup_events, bp_type */
    attr.config1 = cursor_u64(&bytes);
    cursor_skip(&bytes, 8); /* config2 */
    attr.branch_type = cursor_u64(&bytes);
    attr.user_registers = cursor_u64(&bytes);
    cursor_skip(&bytes, 20); /* sample_stack_user, clockid, sample_regs_intr, aux_watermark */
    attr.most_frames = cursor_u16(&bytes);
    if (!attr.most_frames)
        attr.most_frames = USUAL_MOST_FRAMES;
    attr.offsets = sample_offsets(&attr);
    attr.trailer =
        (TrailerDistances){distance_of(&attr, attr_id_field(&attr)), distance_of(&attr, HAS_TID),
                           distance_of(&attr, HAS_TIME), distance_of(&attr, HAS_CPU)};
    return attr;
}
