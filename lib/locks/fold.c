/*
 * Words are sorted into groups: by name, or for want of one by family, region and dominant caller.
 * Neighbours in a group make one lock, and a group of several locks is an array and gets one row.
 */
#include "locks/fold.h"

#include "locks/data_names.h"

#include <inttypes.h>

enum {
    LEAST_ARRAY = 4,  /* locks; fewer get a row each */
    USUAL_SIZE = 8,   /* of a lock whose family does not say */
    FEW_SAMPLES = 8,  /* too few to tell a word's dominant caller */
    MOST_ARRAYS = 32, /* into which other words are merged */
    GAP_WINDOW = 16,
    WIDE_GAP = 16, /* times the usual one: an array ends there */
};

/* Some words that are next to each other in the sorted list. */
typedef struct {
    Word **words;
    size_t count;
    size_t locks;
    double samples;
} Run;

typedef struct {
    const LockSources *sources;
    Word **sorted;
    size_t count;
    uint32_t members;
} Grouping;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

const char *fold_label(const LockSources *sources, const Family *family, const char *where,
                       const char *caller)
{
    return string_pool_printf(sources->strings, "%s%s%s%s%s", family->name, where ? " in " : "",
                              where ?: "", caller ? " from " : "", caller ?: "");
}

/* The more specific family wins: a lock, then its primitives, then atomics, then a bare futex. */
static int family_rank(const Catalogue *catalogue, const Family *family)
{
    if (family->name == catalogue_futex(catalogue)->name)
        return 0;
    if (family->name == catalogue_atomic(catalogue)->name)
        return 1;
    return family->is_primitive || family->is_call ? 2 : 3;
}

static void choose_family_and_caller(const LockSources *sources, Word *word)
{
    const WordUse *uses = (const WordUse *)word->uses->data, *best = uses, *caller = NULL;
    for (const WordUse *use = uses; use < uses + word->uses->len; use++) {
        int lead = family_rank(sources->catalogue, use->family) -
                   family_rank(sources->catalogue, best->family);
        best = lead > 0 || (lead == 0 && use->weight > best->weight) ? use : best;
    }
    for (const WordUse *use = uses; use < uses + word->uses->len; use++)
        if (use->caller && use->family->name == best->family->name &&
            (!caller || use->weight > caller->weight))
            caller = use;
    word->family = best->family;
    word->caller = caller ? caller->caller : NULL;
}

/* "[3].slots[5].lock" is "[].slots[].lock", and "[3]" is "". */
static char *without_indexes(const char *member)
{
    GString *plain = g_string_new(NULL);
    for (const char *at = member; *at; at++) {
        g_string_append_c(plain, *at);
        at += *at == '[' ? strspn(at + 1, "0123456789") : 0;
    }
    while (g_str_has_suffix(plain->str, "[]"))
        g_string_truncate(plain, plain->len - 2);
    return g_string_free(plain, FALSE);
}

static void find_name(const LockSources *sources, Word *word)
{
    uint64_t offset;
    const NamedRange *range = names_find(sources->names, sources->profile, &word->access, &offset);
    const Symbol *variable = range ? NULL : data_variable(sources->images, &word->access);
    g_autofree char *member = variable ? data_member(sources->images, &word->access) : NULL;
    g_autofree char *way = without_indexes(member ?: "");
    word->is_array = range || member;
    if (range || variable) {
        word->name =
            string_pool_printf(sources->strings, "%s%s", range ? range->name : variable->name, way);
    } else {
        g_autofree char *region = data_region(sources->profile, &word->access);
        word->region = string_pool_keep(sources->strings, region);
    }
}

static const char *named_region(const Grouping *grouping, const Word *word)
{
    return data_region_is_named(grouping->sources->profile, &word->access) ? word->region : NULL;
}

static int compare_groups(const Grouping *grouping, const Word *a, const Word *b)
{
    if (a->name || b->name)
        return g_strcmp0(a->name, b->name);
    return strcmp(a->family->name, b->family->name)
               ?: g_strcmp0(a->caller, b->caller)
                      ?: g_strcmp0(named_region(grouping, a), named_region(grouping, b));
}

static int compare_objects(const Access *a, const Access *b)
{
    return COMPARE(a->kind, b->kind)
               ?: COMPARE(a->owner, b->owner)
                      ?: COMPARE(a->module, b->module) ?: COMPARE(a->mapping, b->mapping);
}

static int compare_words(const void *left, const void *right, void *grouping)
{
    const Word *a = *(Word *const *)left, *b = *(Word *const *)right;
    return compare_groups(grouping, a, b)
               ?: compare_objects(&a->access, &b->access)
                      ?: COMPARE(a->access.address, b->access.address);
}

static int compare_runs(const void *left, const void *right)
{
    return COMPARE(((const Run *)right)->samples, ((const Run *)left)->samples);
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t distance(const Word *lower, const Word *upper)
{
    return compare_objects(&lower->access, &upper->access)
               ? UINT64_MAX
               : upper->access.address - lower->access.address;
}

/* A quartile of the gaps between neighbouring words: 2 gives the median. */
static uint64_t gap_quartile(Word *const *words, size_t count, size_t quartile)
{
    g_autofree uint64_t *gaps = g_new(uint64_t, count);
    for (size_t i = 1; i < count; i++)
        gaps[i - 1] = distance(words[i - 1], words[i]);
    qsort(gaps, count - 1, sizeof *gaps, compare_numbers);
    return gaps[(count - 1) * quartile / 4];
}

/* Gives the words of one lock one member number. */
static void number_locks(Grouping *grouping, Run group)
{
    bool is_packed =
        group.count >= LEAST_ARRAY && gap_quartile(group.words, group.count, 3) < USUAL_SIZE;
    unsigned default_size = is_packed ? 1 : USUAL_SIZE;
    const Word *first = NULL;
    for (size_t i = 0; i < group.count; i++) {
        Word *word = group.words[i];
        if (!first || distance(first, word) >= (first->family->size ?: default_size)) {
            first = word;
            grouping->members++;
        }
        word->member = grouping->members;
    }
}

static Run run_of(Word **words, size_t count)
{
    Run run = {words, count};
    for (size_t i = 0; i < count; i++) {
        run.samples += words[i]->samples;
        run.locks += i == 0 || words[i]->member != words[i - 1]->member;
    }
    return run;
}

/* Heaviest first. */
static GArray *find_groups(Grouping *grouping)
{
    g_qsort_with_data(grouping->sorted, (int)grouping->count, sizeof(Word *), compare_words,
                      grouping);
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(Run));
    for (size_t first = 0, end = 1; first < grouping->count; end++) {
        if (end < grouping->count &&
            compare_groups(grouping, grouping->sorted[first], grouping->sorted[end]) == 0)
            continue;
        number_locks(grouping, (Run){grouping->sorted + first, end - first});
        Run group = run_of(grouping->sorted + first, end - first);
        g_array_append_val(groups, group);
        first = end;
    }
    g_array_sort(groups, compare_runs);
    return groups;
}

/* Where the locks of an array are. */
typedef struct {
    Word model; /* the heaviest */
    uint64_t stride;
    uint64_t lowest, highest;
} ArrayLayout;

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

static uint64_t difference(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static bool fits_layout(const ArrayLayout *layout, const Word *word)
{
    return compare_objects(&word->access, &layout->model.access) == 0 &&
           difference(word->access.address, layout->model.access.address) % layout->stride == 0;
}

/* The words with fewest samples may not be of the array, so the stride ignores them. */
static ArrayLayout find_layout(const Run *array)
{
    ArrayLayout layout = {*array->words[0], .lowest = UINT64_MAX};
    for (size_t i = 1; i < array->count; i++)
        if (array->words[i]->samples > layout.model.samples)
            layout.model = *array->words[i];
    double others = (array->samples - layout.model.samples) / (double)(array->count - 1);
    for (size_t i = 0; i < array->count; i++)
        if (array->words[i]->samples >= others / 2 &&
            compare_objects(&array->words[i]->access, &layout.model.access) == 0)
            layout.stride =
                common_divisor(layout.stride, difference(array->words[i]->access.address,
                                                         layout.model.access.address));
    for (size_t i = 0; layout.stride && i < array->count; i++)
        if (fits_layout(&layout, array->words[i])) {
            layout.lowest = MIN(layout.lowest, array->words[i]->access.address);
            layout.highest = array->words[i]->access.address;
        }
    return layout;
}

static bool belongs_to_array(const Grouping *grouping, const ArrayLayout *layout, const Word *word)
{
    if (word->name || !fits_layout(layout, word) ||
        (word->family->name != layout->model.family->name &&
         word->family != catalogue_atomic(grouping->sources->catalogue)))
        return false;
    uint64_t address = word->access.address;
    uint64_t beyond = difference(address, CLAMP(address, layout->lowest, layout->highest));
    for (guint i = 0; beyond <= WIDE_GAP * layout->stride && i < word->uses->len; i++)
        if (g_array_index(word->uses, WordUse, i).caller == layout->model.caller)
            return true;
    return !beyond && word->samples < FEW_SAMPLES;
}

/* By chance some locks of an array have another dominant caller. This gives them the array's. */
static void merge_into_arrays(Grouping *grouping)
{
    g_autoptr(GArray) groups = find_groups(grouping);
    g_autofree bool *is_assigned = g_new0(bool, grouping->count);
    for (guint g = 0, arrays = 0; g < groups->len && arrays < MOST_ARRAYS; g++) {
        const Run *group = &g_array_index(groups, Run, g);
        size_t first = (size_t)(group->words - grouping->sorted), left = 0;
        for (size_t i = first; i < first + group->count; i++) {
            left += !is_assigned[i];
            is_assigned[i] = true;
        }
        if (group->words[0]->name || group->locks < LEAST_ARRAY || left < group->count)
            continue;
        arrays++;
        ArrayLayout layout = find_layout(group);
        for (size_t i = 0; layout.stride && i < grouping->count; i++)
            if (!is_assigned[i] && belongs_to_array(grouping, &layout, grouping->sorted[i])) {
                grouping->sorted[i]->family = layout.model.family;
                grouping->sorted[i]->caller = layout.model.caller;
                is_assigned[i] = true;
            }
    }
}

static bool is_wide_gap(const Run *group, size_t at)
{
    size_t before = MIN(at, GAP_WINDOW), after = MIN(group->count - at, GAP_WINDOW);
    uint64_t usual = UINT64_MAX;
    if (before >= LEAST_ARRAY)
        usual = gap_quartile(group->words + at - before, before, 2);
    if (after >= LEAST_ARRAY)
        usual = MIN(usual, gap_quartile(group->words + at, after, 2));
    return group->words[at - 1]->member != group->words[at]->member &&
           distance(group->words[at - 1], group->words[at]) / WIDE_GAP > usual;
}

static void add_rows(GArray *rows, Run run)
{
    if (run.locks >= LEAST_ARRAY || run.words[0]->is_array) {
        g_array_append_val(rows, run);
        return;
    }
    for (size_t first = 0, end = 1; first < run.count; end++)
        if (end == run.count || run.words[end]->member != run.words[first]->member) {
            Run lock = run_of(run.words + first, end - first);
            g_array_append_val(rows, lock);
            first = end;
        }
}

/* Without stacks a group is all that one function has taken, and only distance can divide it. */
static GArray *find_rows(const Grouping *grouping, const Run *group)
{
    const Word *model = group->words[0];
    bool is_mixed = !model->name &&
                    (!model->caller || !grouping->sources->profile->origin.has_stacks) &&
                    !named_region(grouping, model);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Run));
    for (size_t first = 0, end = 1; first < group->count; end++)
        if (end == group->count || (is_mixed && is_wide_gap(group, end))) {
            add_rows(rows, run_of(group->words + first, end - first));
            first = end;
        }
    g_array_sort(rows, compare_runs);
    return rows;
}

/* A sleep without a stack still has its futex word, and the wakers' stacks give its family. */
static const Family *parked_family(const Run *row)
{
    const Family *family = NULL;
    for (size_t i = 0; i < row->count; i++) {
        const Word *word = row->words[i];
        if (word->name || word->caller || (family && word->parks && word->parks != family))
            return NULL;
        family = family ?: word->parks;
    }
    return family;
}

static const char *label_of(const Grouping *grouping, const Run *row, size_t rank)
{
    const LockSources *sources = grouping->sources;
    const Word *word = row->words[0];
    if (word->name) {
        const Symbol *variable = data_variable(sources->images, &word->access);
        if (word->is_array || row->locks > 1 || word->access.address == variable->address ||
            variable->size <= MAX(word->family->size, USUAL_SIZE))
            return word->name;
        return string_pool_printf(sources->strings, "%s+0x%" PRIx64, word->name,
                                  word->access.address - variable->address);
    }
    const char *label =
        fold_label(sources, word->family, named_region(grouping, word), word->caller);
    /* Samples without an address have that label too, and may be of any lock of the family. */
    if (rank == 0 && (word->caller || named_region(grouping, word)))
        return label;
    return string_pool_printf(sources->strings, "%s #%zu", label, rank + 1);
}

static void label_row(const Grouping *grouping, const Run *row, size_t rank)
{
    const Family *parked = parked_family(row);
    const char *label = parked ? fold_label(grouping->sources, parked, NULL, "an unknown caller")
                               : label_of(grouping, row, rank);
    for (size_t i = 0; i < row->count; i++) {
        row->words[i]->label = label;
        row->words[i]->family = parked ?: row->words[i]->family;
        row->words[i]->is_parking = parked;
    }
}

void fold_words(const LockSources *sources, Word *words, size_t count)
{
    g_autofree Word **sorted = g_new(Word *, count);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = &words[i];
        choose_family_and_caller(sources, &words[i]);
        find_name(sources, &words[i]);
    }
    Grouping grouping = {sources, sorted, count};
    merge_into_arrays(&grouping);
    g_autoptr(GArray) groups = find_groups(&grouping);
    for (guint g = 0; g < groups->len; g++) {
        g_autoptr(GArray) rows = find_rows(&grouping, &g_array_index(groups, Run, g));
        for (guint rank = 0; rank < rows->len; rank++)
            label_row(&grouping, &g_array_index(rows, Run, rank), rank);
    }
}
