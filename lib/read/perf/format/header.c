/* The container: the file header, and the sections that it points to. */
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "read/perf/format/recording.h"

#include <inttypes.h>

enum {
    MAGIC_SIZE = 8,
    PIPE_HEADER_SIZE = 16,
    BARE_HEADER_SIZE = 72, /* from before there were features */
    HEADER_SIZE = 104,
    SECTION_SIZE = 16,
    LARGEST_SECTION = 64 << 20,
    LARGEST_ATTR = 4096,
};

typedef struct {
    uint64_t offset;
    uint64_t size;
} Section;

typedef struct {
    uint64_t attr_entry_size;
    Section attrs;
    Section data;
    Section event_types;
    uint64_t features[FEATURE_BITS / 64];
} Header;

bool recording_has_magic(Cursor head)
{
    static const char *const magics[] = {"PERFILE2", "2ELIFREP", "PERFFILE"};
    const uint8_t *magic = cursor_bytes(&head, MAGIC_SIZE);
    for (size_t i = 0; magic && i < G_N_ELEMENTS(magics); i++)
        if (memcmp(magic, magics[i], MAGIC_SIZE) == 0)
            return true;
    return false;
}

static Section take_section(Cursor *cursor)
{
    uint64_t offset = cursor_u64(cursor);
    return (Section){offset, cursor_u64(cursor)};
}

/* A section in memory. Its cursor has failed unless the whole section is in the file. */
typedef struct {
    uint8_t *bytes;
    Cursor cursor;
} Loaded;

static void loaded_clear(Loaded *loaded)
{
    g_free(loaded->bytes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loaded, loaded_clear)

static Loaded load(const Recording *recording, Section section)
{
    const Input *input = recording->input;
    bool fits = section.size <= MIN(input->size, LARGEST_SECTION) &&
                section.offset <= input->size - section.size;
    Loaded loaded = {fits ? g_malloc(section.size) : NULL};
    loaded.cursor = cursor_over(loaded.bytes, fits ? section.size : 0, recording->swapped);
    if (!fits || file_read_at(input->fd, loaded.bytes, section.size, section.offset) !=
                     (ssize_t)section.size)
        cursor_fail(&loaded.cursor);
    return loaded;
}

static bool has_feature(const Header *header, unsigned number)
{
    return header->features[number / 64] >> number % 64 & 1;
}

static Header parse_header(Cursor *cursor)
{
    Header header = {.attr_entry_size = cursor_u64(cursor)};
    header.attrs = take_section(cursor);
    header.data = take_section(cursor);
    header.event_types = take_section(cursor);
    for (size_t i = 0; i < G_N_ELEMENTS(header.features) && cursor_left(cursor); i++)
        header.features[i] = cursor_u64(cursor);
    /* A 32-bit big-endian perf writes the bits as 32-bit words. Every perf sets one of the
     * first 32. */
    if (!(uint32_t)header.features[0])
        for (size_t i = 0; i < G_N_ELEMENTS(header.features); i++)
            header.features[i] = header.features[i] << 32 | header.features[i] >> 32;
    return header;
}

static bool bad(const Recording *recording, uint64_t offset, const char *what, GError **error)
{
    return failure(error, "%s: byte %" PRIu64 ": %s", recording->input->name, offset, what);
}

static bool read_attrs(Recording *recording, const Header *header, GError **error)
{
    uint64_t entry_size = header->attr_entry_size, id_bytes = 0;
    if (entry_size < SMALLEST_ATTR + SECTION_SIZE || entry_size > LARGEST_ATTR)
        return bad(recording, PIPE_HEADER_SIZE, "the size of an event's description is impossible",
                   error);
    g_auto(Loaded) entries = load(recording, header->attrs);
    if (cursor_left(&entries.cursor) < entry_size)
        return bad(recording, header->attrs.offset, "the list of events is missing or cut short",
                   error);
    while (cursor_left(&entries.cursor) >= entry_size) {
        Cursor attr = cursor_take(&entries.cursor, 1, entry_size - SECTION_SIZE);
        Section section = take_section(&entries.cursor);
        g_auto(Loaded) ids = load(recording, section);
        id_bytes += section.size;
        if (ids.cursor.failed || id_bytes > recording->input->size)
            return bad(recording, section.offset, "an event's ids are missing or cut short", error);
        if (!recording_add_attr(recording, attr, ids.cursor))
            return bad(recording, header->attrs.offset,
                       "more than the limit of 4,096 events or 4 million ids", error);
    }
    return true;
}

static void read_event_types(Recording *recording, const Header *header)
{
    g_auto(Loaded) entries = load(recording, header->event_types);
    while (cursor_left(&entries.cursor) > 0)
        recording_add_event_type(recording, &entries.cursor);
}

bool recording_read_feature(Recording *recording, unsigned number, uint64_t offset, uint64_t size)
{
    g_auto(Loaded) feature = load(recording, (Section){offset, size});
    recording_add_feature(recording, number, feature.cursor);
    return !feature.cursor.failed;
}

static void read_features(Recording *recording, const Header *header)
{
    Section place = {header->data.offset + header->data.size, 0};
    for (unsigned number = 0; number < FEATURE_BITS; number++)
        place.size += has_feature(header, number) * SECTION_SIZE;
    g_auto(Loaded) index = load(recording, place);
    bool lacking = index.cursor.failed;
    for (unsigned number = 0; number < FEATURE_BITS; number++) {
        Section section = has_feature(header, number) ? take_section(&index.cursor) : (Section){0};
        if (section.size && recording_wants_feature(number))
            lacking |= !recording_read_feature(recording, number, section.offset, section.size);
    }
    if (lacking)
        diagnose(recording->profile->diagnostics, SEVERITY_LOSS,
                 "%s: byte %" PRIu64
                 ": what follows the samples is damaged or cut short, so build ids "
                 "and event names may be missing",
                 recording->input->name, place.offset);
}

static void add_file(Recording *recording, int fd, const char *name, uint64_t begin, uint64_t end)
{
    FileRange range = {fd, string_pool_keep(recording->profile->strings, name), begin, end};
    g_array_append_val(recording->files, range);
}

static bool find_data(Recording *recording, const Header *header, GError **error)
{
    const Input *input = recording->input;
    Diagnostics *diagnostics = recording->profile->diagnostics;
    Section data = header->data;
    if (data.offset > input->size)
        return bad(recording, input->size, "the file ends before its first record", error);
    uint64_t present = input->size - data.offset;
    if (data.size == 0)
        diagnose(diagnostics, SEVERITY_LOSS,
                 "%s: perf record did not finish this file (was it killed?); "
                 "its whole samples are read, but it has no build ids",
                 input->name);
    else if (data.size > present)
        diagnose(diagnostics, SEVERITY_LOSS,
                 "%s: byte %" PRIu64 ": the file is cut short, and lacks %s bytes "
                 "of records and its build ids; its whole samples are read",
                 input->name, input->size, text_grouped(data.size - present).text);
    else
        read_features(recording, header);
    add_file(recording, input->fd, input->name, data.offset,
             data.offset + (data.size ? MIN(data.size, present) : present));
    return true;
}

/* These are looked for even without the feature, which a killed perf never writes. */
static bool find_thread_files(Recording *recording, GError **error)
{
    const Input *input = recording->input;
    bool is_main_file = input->directory || (input->path && recording->is_directory);
    for (unsigned number = 0; is_main_file; number++) {
        g_autofree char *path = g_strdup_printf("%s.%u", input->path, number);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            break;
        int fd = file_open_regular(path, error);
        if (fd < 0)
            return false;
        off_t size = lseek(fd, 0, SEEK_END);
        add_file(recording, fd, path, 0, MAX(size, 0));
    }
    if (recording->is_directory && recording->files->len == 1)
        return failure(error,
                       "%s: is from perf record --threads, and its data.N files are missing; name "
                       "the whole directory",
                       input->name);
    return true;
}

bool recording_read_header(Recording *recording, GError **error)
{
    const Input *input = recording->input;
    g_auto(Loaded) start = load(recording, (Section){0, MIN(input->size, HEADER_SIZE)});
    Cursor cursor = start.cursor;
    cursor_skip(&cursor, MAGIC_SIZE);
    /* The oldest magic reads the same in both byte orders, but the header's size does not. */
    uint64_t size = cursor_u64(&cursor);
    recording->swapped = cursor.swapped = size > UINT32_MAX;
    size = cursor.swapped ? __builtin_bswap64(size) : size;
    if (size == PIPE_HEADER_SIZE) {
        add_file(recording, input->fd, input->name, size, input->size);
        return true;
    }
    if (cursor.failed || size > input->size)
        return bad(recording, input->size, "the header is cut short", error);
    if (size < BARE_HEADER_SIZE)
        return bad(recording, MAGIC_SIZE, "the header's size is impossible", error);

    cursor = cursor_take(&cursor, MIN(size, HEADER_SIZE) - PIPE_HEADER_SIZE, 1);
    Header header = parse_header(&cursor);
    read_event_types(recording, &header);
    recording->notes = notes_read(input->fd, input->size);
    return read_attrs(recording, &header, error) && find_data(recording, &header, error) &&
           find_thread_files(recording, error);
}
