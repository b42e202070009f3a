#include "causes/uses.h"

#include "base/compare.h"

typedef struct {
    uint64_t number;
    uint64_t owner;
    uint32_t object; /* the module or the mapping */
    uint32_t kind;
} LineKey;

typedef struct {
    uint64_t instruction;
    GArray *uses;
    GArray *values;
    double samples;
    uint32_t count; /* the index of one of its counts */
} InstructionUses;

/* When a thread was sampled: in its process, or at one location. */
typedef struct {
    int32_t where, tid;
    SliceRange sampled;
    bool is_known;
} Presence;

struct UseIndex {
    const Profile *profile;
    Interner lines;                      /* LineKey */
    Interner instructions;               /* InstructionUses */
    GArray *by_line;                     /* Use, in order of line and time */
    Interner in_processes, at_locations; /* Presence */
    GHashTable *by_process;              /* each pid to a GPtrArray of its Presences */
    bool has_shared_memory;
    bool has_slices; /* more than one */
};

static Use use_of(UseIndex *index, const Count *count)
{
    const Access *access = profile_access(index->profile, count->key.access);
    LineKey key = {access->address >> LINE_BITS, access->owner, access->module + access->mapping,
                   access->kind};
    return (Use){count, access, interner_add(&index->lines, &key, sizeof key),
                 profile_thread(index->profile, count->key.thread)->tid,
                 (double)count->amount.samples};
}

static void note_presence(Interner *all, int32_t where, int32_t tid, uint32_t time)
{
    Presence *one = interner_get(all, (int32_t[]){where, tid}, offsetof(Presence, sampled));
    one->sampled = one->is_known ? slice_range_with(one->sampled, time) : (SliceRange){time, time};
    one->is_known = true;
}

static void add_blamed(UseIndex *index, const Suspect *suspect, Use use, uint32_t count)
{
    InstructionUses *known = interner_get(
        &index->instructions, &(uint64_t){(uintptr_t)suspect->instruction}, sizeof(uint64_t));
    uint16_t flags = use.access->flags;
    use.samples *= suspect->share;
    known->samples += use.samples;
    known->count = count;
    if (!(flags & (ACCESS_READ | ACCESS_WRITE | ACCESS_NEXT | ACCESS_PARTIAL | ACCESS_VALUE)) ||
        flags & ACCESS_AWAITED)
        return;
    GArray **list = flags & ACCESS_VALUE ? &known->values : &known->uses;
    *list = *list ?: g_array_new(FALSE, FALSE, sizeof(Use));
    g_array_append_val(*list, use);
}

static void add_count(UseIndex *index, Blame *blame, uint32_t id)
{
    const Count *count = profile_count(index->profile, id);
    Use use = use_of(index, count);
    index->has_shared_memory |= use.access->kind == MEMORY_SHARED;
    if (use.access->flags & (ACCESS_READ | ACCESS_WRITE)) {
        g_array_append_val(index->by_line, use);
        note_presence(&index->at_locations, (int32_t)count->key.location, use.tid, use_time(&use));
    }
    Suspects suspects = blame_sample(blame, &count->key);
    for (uint32_t i = 0; i < suspects.count; i++)
        add_blamed(index, &suspects.suspects[i], use, id);
}

/* Counts are in order of location. One without any address is passed over, and costs no decoding.
 */
static uint32_t add_location(UseIndex *index, Blame *blame, uint32_t first)
{
    const Profile *profile = index->profile;
    LocationId location = profile_count(profile, first)->key.location;
    uint32_t end = first;
    bool has_address = false;
    for (; end < profile->counts.count && profile_count(profile, end)->key.location == location;
         end++)
        has_address |= profile_access(profile, profile_count(profile, end)->key.access)->flags ||
                       profile_count(profile, end)->key.level;
    for (uint32_t i = first; i < end; i++) {
        const Count *count = profile_count(profile, i);
        if (count->key.hold || !event_is_of_running(profile_event(profile, count->key.event)))
            continue;
        const Thread *thread = profile_thread(profile, count->key.thread);
        note_presence(&index->in_processes, thread->pid, thread->tid, count->key.time);
        index->has_slices |= count->key.time != profile_count(profile, 0)->key.time;
        if (has_address)
            add_count(index, blame, i);
    }
    return end;
}

static int compare_by_line(const void *left, const void *right)
{
    const Use *a = left, *b = right;
    return COMPARE(a->line, b->line) ?: COMPARE(use_time(a), use_time(b));
}

static int compare_by_thread(const void *left, const void *right)
{
    const Use *a = left, *b = right;
    return COMPARE(a->tid, b->tid) ?: COMPARE(a->count->key.access, b->count->key.access);
}

static GHashTable *group_by_place(const Interner *presences)
{
    GHashTable *places =
        g_hash_table_new_full(g_int_hash, g_int_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (uint32_t id = 0; id < presences->count; id++) {
        Presence *one = interner_item(presences, id);
        if (!g_hash_table_contains(places, &one->where))
            g_hash_table_insert(places, &one->where, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(places, &one->where), one);
    }
    return places;
}

UseIndex *use_index_new(const Profile *profile, Blame *blame)
{
    UseIndex *index = g_new(UseIndex, 1);
    *index = (UseIndex){profile, .by_line = g_array_new(FALSE, FALSE, sizeof(Use))};
    interner_init(&index->lines, sizeof(LineKey), sizeof(LineKey));
    interner_init(&index->instructions, sizeof(uint64_t), sizeof(InstructionUses));
    interner_init(&index->in_processes, offsetof(Presence, sampled), sizeof(Presence));
    interner_init(&index->at_locations, offsetof(Presence, sampled), sizeof(Presence));
    for (uint32_t next = 0; next < profile->counts.count;)
        next = add_location(index, blame, next);
    index->by_process = group_by_place(&index->in_processes);
    g_array_sort(index->by_line, compare_by_line);
    for (uint32_t id = 0; id < index->instructions.count; id++) {
        const InstructionUses *known = interner_item(&index->instructions, id);
        if (known->uses)
            g_array_sort(known->uses, compare_by_thread);
    }
    return index;
}

void use_index_free(UseIndex *index)
{
    if (!index)
        return;
    for (uint32_t id = 0; id < index->instructions.count; id++) {
        InstructionUses *known = interner_item(&index->instructions, id);
        g_clear_pointer(&known->uses, g_array_unref);
        g_clear_pointer(&known->values, g_array_unref);
    }
    g_hash_table_unref(index->by_process);
    interner_clear(&index->at_locations);
    interner_clear(&index->in_processes);
    interner_clear(&index->instructions);
    interner_clear(&index->lines);
    g_array_unref(index->by_line);
    g_free(index);
}

static InstructionUses find_instruction(const UseIndex *index, const Instruction *instruction)
{
    uint32_t id =
        interner_find(&index->instructions, &(uint64_t){(uintptr_t)instruction}, sizeof(uint64_t));
    return id == NOT_INTERNED ? (InstructionUses){0}
                              : *(InstructionUses *)interner_item(&index->instructions, id);
}

static UseList list_of(const GArray *uses)
{
    return uses ? (UseList){(const Use *)(void *)uses->data, uses->len} : (UseList){0};
}

UseList uses_of_instruction(const UseIndex *index, const Instruction *instruction)
{
    return list_of(find_instruction(index, instruction).uses);
}

UseList values_of_instruction(const UseIndex *index, const Instruction *instruction)
{
    return list_of(find_instruction(index, instruction).values);
}

double samples_of_instruction(const UseIndex *index, const Instruction *instruction)
{
    return find_instruction(index, instruction).samples;
}

/* Counts are in order of address, so those of one function lie together. */
static double period_beside(const UseIndex *index, Images *images, uint32_t from, int direction)
{
    const Profile *profile = index->profile;
    const SampleKey *own = &profile_count(profile, from)->key;
    ModuleId module = profile_location(profile, own->location)->module;
    const Symbol *symbol = images_site(images, own->location)->symbol;
    double period = 0;
    for (uint32_t id = from + (direction > 0); id < profile->counts.count; id += direction) {
        const Count *count = profile_count(profile, id);
        if (profile_location(profile, count->key.location)->module != module ||
            images_site(images, count->key.location)->symbol != symbol)
            break;
        period += count->key.event == own->event ? (double)count->amount.period : 0;
    }
    return period;
}

double period_of_function(const UseIndex *index, Images *images, const Instruction *instruction)
{
    uint32_t from = find_instruction(index, instruction).count;
    return period_beside(index, images, from, -1) + period_beside(index, images, from, 1);
}

static size_t first_not_before(const GArray *by_line, uint32_t line, uint64_t time)
{
    size_t low = 0, high = by_line->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const Use *use = &g_array_index(by_line, Use, middle);
        if (use->line < line || (use->line == line && use_time(use) < time))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

UseList uses_of_line(const UseIndex *index, uint32_t line, SliceRange when)
{
    size_t first = first_not_before(index->by_line, line, when.first);
    size_t end = first_not_before(index->by_line, line, (uint64_t)when.last + 1);
    return end > first ? (UseList){&g_array_index(index->by_line, Use, first), end - first}
                       : (UseList){0};
}

/* One phase of a program follows another within a slice, so one slice in common proves nothing. */
static Overlap overlap(const UseIndex *index, SliceRange a, SliceRange b)
{
    if ((a.first < b.last && b.first < a.last) || !index->has_slices)
        return OVERLAP_SURE;
    bool meet = a.first <= b.last && b.first <= a.last;
    return meet && (a.first == a.last || b.first == b.last) ? OVERLAP_POSSIBLE : OVERLAP_NONE;
}

Overlap overlap_of_work(const UseIndex *index, const Use *use, SliceRange when)
{
    uint32_t id = interner_find(&index->at_locations,
                                (int32_t[]){(int32_t)use->count->key.location, use->tid},
                                offsetof(Presence, sampled));
    return overlap(index, ((const Presence *)interner_item(&index->at_locations, id))->sampled,
                   when);
}

bool has_company(const UseIndex *index, const Use *use, SliceRange when)
{
    int32_t pid = profile_thread(index->profile, use->count->key.thread)->pid;
    const GPtrArray *threads = g_hash_table_lookup(index->by_process, &pid);
    for (guint i = 0; threads && i < threads->len; i++) {
        const Presence *other = threads->pdata[i];
        if (other->tid != use->tid && overlap(index, other->sampled, when))
            return true;
    }
    return false;
}

bool uses_shared_memory(const UseIndex *index)
{
    return index->has_shared_memory;
}

double samples_in(UseList list)
{
    double samples = 0;
    for (size_t i = 0; i < list.count; i++)
        samples += list.uses[i].samples;
    return samples;
}

double share_with(UseList list, uint16_t flags)
{
    double with = 0;
    for (size_t i = 0; i < list.count; i++)
        with += list.uses[i].access->flags & flags ? list.uses[i].samples : 0;
    return with / samples_in(list);
}

SliceRange time_of(UseList list)
{
    SliceRange range = {UINT32_MAX, 0};
    for (size_t i = 0; i < list.count; i++)
        range = slice_range_with(range, use_time(&list.uses[i]));
    return range;
}

UseList take_thread(UseList *rest)
{
    UseList thread = {rest->uses};
    while (thread.count < rest->count && rest->uses[thread.count].tid == rest->uses[0].tid)
        thread.count++;
    *rest = (UseList){rest->uses + thread.count, rest->count - thread.count};
    return thread;
}
