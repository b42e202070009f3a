#include "locks/names.h"

#include "base/error.h"
#include "base/text.h"
#include "locks/data_names.h"
#include "locks/word_lines.h"

enum { MOST_REPEATED = 1 << 14 };

struct Names {
    StringPool *strings;
    GArray *ranges;   /* by mapping and start */
    GArray *repeated; /* as they came */
};

Names *names_new(void)
{
    Names *names = g_new(Names, 1);
    *names = (Names){string_pool_new(), g_array_new(FALSE, FALSE, sizeof(NamedRange)),
                     g_array_new(FALSE, FALSE, sizeof(NamedRange))};
    return names;
}

void names_free(Names *names)
{
    if (!names)
        return;
    g_array_unref(names->repeated);
    g_array_unref(names->ranges);
    string_pool_free(names->strings);
    g_free(names);
}

static bool parse_number(const char *text, uint64_t *number, GError **error)
{
    bool is_hexadecimal = g_str_has_prefix(text, "0x");
    return text_to_whole(is_hexadecimal ? text + 2 : text, is_hexadecimal ? 16 : 10, number) ||
           failure(error, "'%s' is not a number such as 128 or 0x80", text);
}

static bool add_repeated(Names *names, NamedRange range, char **words, GError **error)
{
    if (!parse_number(words[0], &range.stride, error) ||
        !parse_number(words[1], &range.count, error))
        return false;
    if (range.stride < range.size)
        return failure(error, "the stride of %s is less than its size", range.name);
    g_array_append_val(names->repeated, range);
    return names->repeated->len <= MOST_REPEATED ||
           failure(error, "more than %d ranges have a stride", MOST_REPEATED);
}

static bool parse_line(void *data, char **words, GError **error)
{
    Names *names = data;
    unsigned count = g_strv_length(words);
    if ((count != 3 && count != 5) || !*words[0])
        return failure(error, "a line is NAME ADDRESS SIZE, or NAME MAPPING+OFFSET SIZE, and then "
                              "perhaps STRIDE COUNT");
    NamedRange range = {string_pool_keep(names->strings, words[0])};
    char *plus = strrchr(words[1], '+');
    if (plus) {
        *plus = '\0';
        range.mapping = string_pool_keep(names->strings, words[1]);
    }
    if (!parse_number(plus ? plus + 1 : words[1], &range.start, error) ||
        !parse_number(words[2], &range.size, error))
        return false;
    if (!range.size || range.size - 1 > UINT64_MAX - range.start)
        return failure(error, "%s is empty, or ends past the last address", range.name);
    if (words[3])
        return add_repeated(names, range, words + 3, error);
    g_array_append_val(names->ranges, range);
    return true;
}

static int compare_ranges(const void *left, const void *right)
{
    const NamedRange *a = left, *b = right;
    return g_strcmp0(a->mapping, b->mapping) ?: (a->start > b->start) - (a->start < b->start);
}

static bool holds(const NamedRange *range, const NamedRange *point)
{
    return g_strcmp0(range->mapping, point->mapping) == 0 &&
           point->start - range->start < range->size;
}

bool names_extend(Names *names, const char *name, const char *text, GError **error)
{
    if (!word_lines_parse(name, text, parse_line, names, error))
        return false;
    g_array_sort(names->ranges, compare_ranges);
    const NamedRange *ranges = (const NamedRange *)names->ranges->data;
    for (guint i = 1; i < names->ranges->len; i++)
        if (holds(&ranges[i - 1], &ranges[i]))
            return failure(error, "%s: %s and %s overlap", name, ranges[i - 1].name,
                           ranges[i].name);
    return true;
}

static const NamedRange *find_repeated(const Names *names, NamedRange point, uint64_t *offset)
{
    for (guint i = 0; i < names->repeated->len; i++) {
        const NamedRange *range = &g_array_index(names->repeated, NamedRange, i);
        *offset = point.start - range->start;
        if (*offset / range->stride < range->count && *offset % range->stride < range->size &&
            g_strcmp0(range->mapping, point.mapping) == 0)
            return range;
    }
    return NULL;
}

static const NamedRange *find(const Names *names, NamedRange point, uint64_t *offset)
{
    const NamedRange *ranges = (const NamedRange *)names->ranges->data;
    size_t later = 0;
    for (size_t end = names->ranges->len; later < end;) {
        size_t middle = later + (end - later) / 2;
        if (compare_ranges(&ranges[middle], &point) <= 0)
            later = middle + 1;
        else
            end = middle;
    }
    if (!later || !holds(&ranges[later - 1], &point))
        return find_repeated(names, point, offset);
    *offset = point.start - ranges[later - 1].start;
    return &ranges[later - 1];
}

const NamedRange *names_find(const Names *names, const Profile *profile, const Access *access,
                             uint64_t *offset)
{
    if (names->ranges->len + names->repeated->len == 0)
        return NULL;
    const NamedRange *range = NULL;
    if (access->kind == MEMORY_STATIC || access->kind == MEMORY_SHARED) {
        g_autofree char *path = data_mapping_path(profile, access);
        range = find(names, (NamedRange){.mapping = path, .start = access->address}, offset);
    }
    return range ?: find(names, (NamedRange){.start = access->address + access->bias}, offset);
}
