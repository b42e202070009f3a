#include "analysis/type_usage.h"

#include "analysis/touches.h"
#include "analysis/type_search.h"

enum { MOST_OVERLAPS = 256 };

size_t members_up_to(const TypeLayout *layout, uint64_t offset)
{
    size_t low = 0, high = layout->member_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (layout->members[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_named_by(const Member *member, const Field *field)
{
    const char *dot = strrchr(member->name, '.'), *name = dot ? dot + 1 : member->name;
    for (const char *at = field->name; at && (at = strchr(at, '.')); at++)
        if (g_str_has_prefix(at + 1, name) && strchr(".[", at[1 + strlen(name)]))
            return true;
    return false;
}

/* Bit fields and the members of a union share their bytes, so there the name decides. */
static size_t member_at(const TypeLayout *layout, uint64_t offset, const Field *field)
{
    size_t end = members_up_to(layout, offset), found = layout->member_count, holding = 0;
    for (size_t i = end; i-- > end - MIN(end, MOST_OVERLAPS);) {
        const Member *member = &layout->members[i];
        if (offset - member->offset >= member->size && i + 1 < layout->member_count)
            continue;
        if (is_named_by(member, field))
            return i;
        found = holding++ ? layout->member_count : i;
    }
    /* A bit field may be read by way of a wider word, which starts before it. */
    for (size_t i = end; holding != 1 && i < MIN(layout->member_count, end + MOST_OVERLAPS); i++)
        if (layout->members[i].offset < offset + sizeof(uint64_t) &&
            is_named_by(&layout->members[i], field))
            return i;
    return found;
}

static Place place_before(Place place, uint64_t distance)
{
    place.address -= distance;
    return place;
}

/* Threads at one member, address or cache line. It has no padding. */
typedef struct {
    MemberUse *use; /* NULL for an address or a line, whatever its member */
    uint64_t size;  /* one for an address; that of the line for a line */
    Place place;
} Spot;

typedef struct {
    Spot spot;
    uint32_t threads[2]; /* that read, and that write */
} Crowd;

typedef struct {
    Spot spot;
    int32_t pid, tid;
    uint64_t writes;
} Visit;

typedef struct {
    Analysis *analysis;
    TypeUsage *usage;
    uint64_t line_size;
    Interner objects; /* the Places at which the type is known to start */
    Interner crowds;
    Interner visits;
} Meter;

static const Crowd *add_visit(Meter *meter, Visit visit, Spot spot)
{
    visit.spot = spot;
    uint32_t known = meter->visits.count;
    Crowd *crowd = interner_get(&meter->crowds, &spot, sizeof spot);
    crowd->threads[visit.writes] += interner_add(&meter->visits, &visit, sizeof visit) == known;
    return crowd;
}

static Spot line_of(const Meter *meter, Place place)
{
    return (Spot){NULL, meter->line_size, place_before(place, place.address % meter->line_size)};
}

static void count_thread(Meter *meter, MemberUse *use, const Touch *touch)
{
    const Thread *thread =
        profile_thread(meter->analysis->profile, touch->portion->count->key.thread);
    if (!touch->portion->count->key.thread || thread->tid == UNKNOWN_ID)
        return;
    Visit visit = {.pid = thread->pid,
                   .tid = thread->tid,
                   .writes = touch->portion->suspect->instruction->memory.writes};
    MemberThreads *threads = &use->threads;
    const Crowd *crowd = add_visit(meter, visit, (Spot){use});
    threads->readers = crowd->threads[false];
    threads->writers = crowd->threads[true];
    meter->usage->has_threads = true;
    if (touch->place.kind == MEMORY_NONE)
        return;
    meter->usage->addressed += portion_period(touch->portion);
    uint32_t known = meter->crowds.count;
    crowd = add_visit(meter, visit, (Spot){use, 1, touch->place});
    threads->addresses += meter->crowds.count - known;
    threads->address_readers = MAX(threads->address_readers, crowd->threads[false]);
    threads->address_writers = MAX(threads->address_writers, crowd->threads[true]);
    add_visit(meter, visit, (Spot){NULL, 1, touch->place});
    add_visit(meter, visit, line_of(meter, touch->place));
}

/* How many threads write a spot, besides that of a visit. */
static uint32_t other_writers(Meter *meter, Visit visit, Spot spot)
{
    visit.spot = spot;
    visit.writes = true;
    const Crowd *crowd = interner_get(&meter->crowds, &spot, sizeof spot);
    return crowd->threads[true] -
           (interner_find(&meter->visits, &visit, sizeof visit) != NOT_INTERNED);
}

static void compare_threads(Meter *meter)
{
    int32_t pid = 0; /* the last that used memory of an unknown mapping */
    for (uint32_t i = 0; i < meter->visits.count; i++) {
        Visit visit = *(const Visit *)interner_item(&meter->visits, i);
        Place place = visit.spot.place;
        if (!visit.spot.use || place.kind == MEMORY_NONE)
            continue;
        MemberThreads *threads = &visit.spot.use->threads;
        uint32_t neighbours = other_writers(meter, visit, line_of(meter, place)) -
                              other_writers(meter, visit, (Spot){NULL, 1, place});
        threads->neighbours = MAX(threads->neighbours, neighbours);
        if (place.kind == MEMORY_UNKNOWN) {
            meter->usage->may_miss_sharing |= pid && pid != visit.pid;
            pid = visit.pid;
        }
    }
}

static MemberUse *use_at(TypeUsage *usage, uint64_t offset, const Field *field)
{
    size_t member = member_at(usage->layout, offset, field);
    return member < usage->layout->member_count ? &usage->members[member] : &usage->shared;
}

static void use_add(MemberUse *use, const Portion *portion)
{
    use->samples += portion_samples(portion);
    *(portion->suspect->instruction->memory.writes ? &use->written : &use->read) +=
        portion_period(portion);
}

static void charge(Meter *meter, const Touch *touch, uint64_t offset)
{
    MemberUse *use = use_at(meter->usage, offset, touch->field);
    use_add(use, touch->portion);
    use_add(&meter->usage->whole, touch->portion);
    count_thread(meter, use, touch);
}

/* Offsets leave out the index of an array, so they do not lead from its elements to the start. */
static bool locates_object(const Touch *touch)
{
    return touch->place.kind != MEMORY_NONE && touch->field->name &&
           !strchr(touch->field->name, '[');
}

static bool is_same_type(const Holder *a, const Holder *b)
{
    return a->size == b->size && g_str_equal(a->type, b->type);
}

/* A pointer to a member does not say what the member is in. Its address may. */
static void add_embedded(Meter *meter, const Touch *touch)
{
    const TypeLayout *layout = meter->usage->layout;
    const Holder *outermost = touch->field->holders;
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    for (size_t i = 0; i < layout->embedded_count && uses->len < MOST_OVERLAPS; i++) {
        if (!is_same_type(&layout->embedded[i], outermost))
            continue;
        uint64_t offset = layout->embedded[i].offset + outermost->offset;
        Place start = place_before(touch->place, offset);
        if (locates_object(touch) &&
            interner_find(&meter->objects, &start, sizeof start) != NOT_INTERNED) {
            charge(meter, touch, offset);
            return;
        }
        MemberUse *use = use_at(meter->usage, offset, touch->field);
        if (!g_ptr_array_find(uses, use, NULL))
            g_ptr_array_add(uses, use);
    }
    for (guint i = 0; i < uses->len; i++)
        ((MemberUse *)uses->pdata[i])->perhaps += portion_period(touch->portion);
    meter->usage->whole.perhaps += uses->len ? portion_period(touch->portion) : 0;
}

static void add_touch(Meter *meter, const Touch *touch)
{
    TypeUsage *usage = meter->usage;
    const Field *field = touch->field;
    const Holder *holder = holder_in(field, usage->layout);
    usage->accesses += portion_period(touch->portion);
    if (holder)
        charge(meter, touch, holder->offset);
    else if (field && field->holder_count && !field->is_in_variable)
        add_embedded(meter, touch);
    else if (!field || !field->is_in_variable)
        usage->unnamed += portion_period(touch->portion);
}

static void measure(Meter *meter, const GArray *touches, EventId event)
{
    meter->usage->members = g_new0(MemberUse, meter->usage->layout->member_count);
    interner_init(&meter->objects, sizeof(Place), sizeof(Place));
    interner_init(&meter->crowds, sizeof(Spot), sizeof(Crowd));
    interner_init(&meter->visits, sizeof(Visit), sizeof(Visit));
    for (guint t = 0; t < touches->len; t++) {
        const Touch *touch = touch_at(touches, t);
        const Holder *holder = holder_in(touch->field, meter->usage->layout);
        if (holder && locates_object(touch)) {
            Place start = place_before(touch->place, holder->offset);
            interner_add(&meter->objects, &start, sizeof start);
        }
    }
    for (guint t = 0; t < touches->len; t++)
        if (touch_at(touches, t)->function->event == event)
            add_touch(meter, touch_at(touches, t));
    compare_threads(meter);
    interner_clear(&meter->visits);
    interner_clear(&meter->crowds);
    interner_clear(&meter->objects);
}

static void type_usage_clear(void *usage)
{
    g_free(((TypeUsage *)usage)->members);
}

GArray *type_usage(Analysis *analysis, const Query *query, const char *name, GError **error)
{
    g_autoptr(Costs) costs = costs_new(analysis, query, error);
    g_autoptr(GArray) touches = costs ? list_touches(analysis, costs) : NULL;
    TypeUsage blank = {0};
    if (!costs || !find_layout(&blank, analysis, costs, touches, name, error))
        return NULL;
    GArray *usages = g_array_new(FALSE, FALSE, sizeof(TypeUsage));
    g_array_set_clear_func(usages, type_usage_clear);
    for (EventId event = 0; event < analysis->profile->events->len; event++) {
        if (!costs->totals[event].period)
            continue;
        TypeUsage usage = blank;
        usage.event = profile_event(analysis->profile, event);
        usage.event_period = (double)costs->totals[event].period;
        measure(&(Meter){analysis, &usage, query_line_size(query)}, touches, event);
        g_array_append_val(usages, usage);
    }
    return usages;
}
