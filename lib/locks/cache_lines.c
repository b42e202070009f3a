#include "locks/cache_lines.h"

#include "base/compare.h"
#include "locks/data_names.h"

#include <inttypes.h>

enum { MOST_NAMES = 8 };

/* What has one address in several processes is one row, though each may have its own copy. */
typedef struct {
    uint64_t address;
    uint64_t object; /* of shared memory */
    ModuleId module;
    StringId mapping;
    uint64_t kind;
} LineKey;

typedef struct {
    LineKey key;
    CacheLine line;
    double samples;
    const char *base_label; /* its label, before equal ones are told apart */
} KnownLine;

typedef struct {
    uint32_t line;
    uint64_t copy;
    LineUse use;
    const Count *count;
} Touch;

struct CacheLines {
    const LockSources *sources;
    unsigned size;
    Interner known;
};

static const Access *usable_access(const CacheLines *lines, const SampleKey *sample)
{
    const Access *access = profile_access(lines->sources->profile, sample->access);
    return access->flags & (ACCESS_READ | ACCESS_WRITE) ? access : NULL;
}

static LineKey line_key(const CacheLines *lines, const Access *access)
{
    return (LineKey){access->address & ~(uint64_t)(lines->size - 1),
                     access->kind == MEMORY_SHARED ? access->owner : 0, access->module,
                     access->mapping, access->kind};
}

/* A lock function that touches another field of the lock is taken to use its word too. */
static LineUse use_of(const CacheLines *lines, const Count *count, const Access *access)
{
    int touched = (int)(access->address & (lines->size - 1)), word = touched + access->word_offset;
    int first = MAX(MIN(touched, word), 0), end = MAX(touched + MAX(access->size, 1), word + 1);
    return (LineUse){profile_thread(lines->sources->profile, count->key.thread)->tid,
                     (uint16_t)first,
                     (uint16_t)MIN(end, (int)lines->size),
                     access->flags & ACCESS_WRITE,
                     (double)count->amount.samples,
                     count->key.time,
                     access->flags & (ACCESS_LOCK | ACCESS_CHANGED)};
}

static int compare_touches(const void *left, const void *right)
{
    const Touch *a = left, *b = right;
    return COMPARE(a->line, b->line) ?: COMPARE(a->copy, b->copy);
}

static GArray *gather_touches(CacheLines *lines)
{
    const Profile *profile = lines->sources->profile;
    GArray *touches = g_array_new(FALSE, FALSE, sizeof(Touch));
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        const Access *access = usable_access(lines, &count->key);
        if (!access)
            continue;
        LineKey key = line_key(lines, access);
        Touch touch = {interner_add(&lines->known, &key, sizeof key), access->owner,
                       use_of(lines, count, access), count};
        g_array_append_val(touches, touch);
    }
    g_array_sort(touches, compare_touches);
    return touches;
}

/* Each process may have a copy of the line. The shared copy with the most samples decides. */
static void classify_sharing(KnownLine *known, const Touch *touches, size_t count)
{
    g_autofree LineUse *uses = g_new(LineUse, count);
    double heaviest = 0, samples = 0;
    bool is_written = false;
    for (size_t first = 0, at = 0; at < count; at++) {
        uses[at] = touches[at].use;
        samples += uses[at].samples;
        is_written |= uses[at].writes;
        if (at + 1 < count && touches[at + 1].copy == touches[first].copy)
            continue;
        Sharing sharing = sharing_of(uses + first, at + 1 - first);
        if (sharing != SHARING_NONE && samples > heaviest) {
            known->line.sharing = sharing;
            heaviest = samples;
        }
        known->samples += samples;
        samples = 0;
        first = at + 1;
    }
    known->line.may_be_shared = known->key.kind == MEMORY_UNKNOWN && is_written &&
                                known->line.sharing == SHARING_NONE &&
                                touches[0].copy != touches[count - 1].copy;
    if (known->line.may_be_shared)
        known->line.sharing = SHARING_UNKNOWN;
}

static const Access *access_of(const CacheLines *lines, const Touch *touch)
{
    return profile_access(lines->sources->profile, touch->count->key.access);
}

typedef struct {
    const char *name;
    uint64_t start;
} NamedData;

static NamedData named_data_at(const LockSources *sources, const Access *access)
{
    uint64_t offset;
    const NamedRange *range = names_find(sources->names, sources->profile, access, &offset);
    if (range)
        return (NamedData){range->name, access->address - offset};
    const Symbol *variable = data_variable(sources->images, access);
    return variable ? (NamedData){variable->name, variable->address} : (NamedData){0};
}

static int compare_starts(const void *left, const void *right)
{
    const NamedData *a = left, *b = right;
    return COMPARE(a->start, b->start) ?: strcmp(a->name, b->name);
}

/* The variables and ranges that were touched, in order: "slots+0x40", "head & tail". */
static const char *label_by_names(const CacheLines *lines, uint64_t line, const Touch *touches,
                                  size_t count)
{
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(NamedData));
    for (size_t i = 0; i < count; i++) {
        NamedData data = named_data_at(lines->sources, access_of(lines, &touches[i]));
        guint same = 0;
        while (same < named->len && g_array_index(named, NamedData, same).name != data.name)
            same++;
        if (data.name && same == named->len)
            g_array_append_val(named, data);
    }
    g_array_sort(named, compare_starts);
    g_autoptr(GString) label = g_string_new(NULL);
    for (guint i = 0; i < MIN(named->len, MOST_NAMES); i++) {
        const NamedData *data = &g_array_index(named, NamedData, i);
        g_string_append_printf(label, "%s%s", i ? " & " : "", data->name);
        if (data->start < line)
            g_string_append_printf(label, "+0x%" PRIx64, line - data->start);
    }
    return named->len ? string_pool_keep(lines->sources->strings, label->str) : NULL;
}

/* The touches of one copy of a line are in order of location, so a function's lie together. */
static const char *heaviest_function(const CacheLines *lines, const Touch *touches, size_t count)
{
    const char *heaviest = NULL, *name = NULL;
    double most = 0, samples = 0;
    for (const Touch *touch = touches; touch < touches + count; touch++) {
        const char *own = images_site(lines->sources->images, touch->count->key.location)->name;
        samples = (own == name ? samples : 0) + touch->use.samples;
        name = own;
        if (samples > most) {
            heaviest = name;
            most = samples;
        }
    }
    return heaviest;
}

/* A label must fit the next run too, so a run-time address gives way to the function's name. */
static const char *label_by_region(const CacheLines *lines, const Access *start,
                                   const Touch *touches, size_t count)
{
    StringPool *strings = lines->sources->strings;
    g_autofree char *region = data_region(lines->sources->profile, start);
    if (start->kind == MEMORY_SHARED || start->kind == MEMORY_STATIC)
        return string_pool_printf(strings, "%s+0x%" PRIx64, region, start->address);
    return string_pool_printf(strings, "%s of %s", region,
                              heaviest_function(lines, touches, count) ?: "[unknown]");
}

static void describe_line(CacheLines *lines, const Touch *touches, size_t count)
{
    KnownLine *known = interner_item(&lines->known, touches->line);
    known->line.start = *access_of(lines, touches);
    known->line.start.address = known->key.address;
    classify_sharing(known, touches, count);
    known->base_label = label_by_names(lines, known->key.address, touches, count)
                            ?: label_by_region(lines, &known->line.start, touches, count);
}

static int compare_samples(const void *left, const void *right)
{
    const KnownLine *a = *(KnownLine *const *)left, *b = *(KnownLine *const *)right;
    return COMPARE(b->samples, a->samples) ?: COMPARE(a->key.address, b->key.address) ?: COMPARE(a->key.object, b->key.object);
}

/* Lines that would have one label are numbered from the hottest. */
static void number_lines(CacheLines *lines)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(lines->known.count);
    for (uint32_t id = 0; id < lines->known.count; id++)
        g_ptr_array_add(sorted, interner_item(&lines->known, id));
    g_ptr_array_sort(sorted, compare_samples);
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < sorted->len; i++) {
        KnownLine *known = sorted->pdata[i];
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(uses, known->base_label)) + 1;
        g_hash_table_insert(uses, (char *)known->base_label, GUINT_TO_POINTER(number));
        known->line.label = number == 1 ? known->base_label
                                        : string_pool_printf(lines->sources->strings, "%s #%u",
                                                             known->base_label, number);
    }
}

CacheLines *cache_lines_new(const LockSources *sources, unsigned size)
{
    CacheLines *lines = g_new(CacheLines, 1);
    *lines = (CacheLines){sources, size};
    interner_init(&lines->known, sizeof(LineKey), sizeof(KnownLine));
    g_autoptr(GArray) sorted = gather_touches(lines);
    const Touch *touches = (const Touch *)sorted->data;
    for (size_t first = 0, end = 1; first < sorted->len; end++)
        if (end == sorted->len || touches[end].line != touches[first].line) {
            describe_line(lines, touches + first, end - first);
            first = end;
        }
    number_lines(lines);
    return lines;
}

void cache_lines_free(CacheLines *lines)
{
    if (lines)
        interner_clear(&lines->known);
    g_free(lines);
}

unsigned cache_lines_size(const CacheLines *lines)
{
    return lines->size;
}

const CacheLine *cache_lines_find(const CacheLines *lines, const SampleKey *sample)
{
    const Access *access = usable_access(lines, sample);
    if (!access)
        return NULL;
    LineKey key = line_key(lines, access);
    const KnownLine *known =
        interner_item(&lines->known, interner_find(&lines->known, &key, sizeof key));
    return &known->line;
}
