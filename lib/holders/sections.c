#include "holders/sections.h"

#include "fields/fields.h"
#include "holders/calls.h"

enum {
    /* A function is read to a depth of three calls, where the catalogue's wrappers count less. */
    MOST_LAYERS = 12,
    MOST_INHERITED = 4, /* operations from one call */
};

struct Sections {
    Walker *walker;
    Calls *calls;
    Interner flows;
    GHashTable *by_grounds; /* owns the flows; see grounds_of() */
};

/* The answer depends on how many layers may be looked through, and on nothing asked before. */
typedef struct {
    const Symbol *symbol;
    uint64_t layers;
    const LockFlow *flow;
    bool is_read;
    enum { LOCKING_UNKNOWN, LOCKING_ABSENT, LOCKING_PRESENT } locking; /* see may_lock() */
} KnownFlow;

/* One function's steps in the making. */
typedef struct {
    Sections *sections;
    Body body;
    unsigned layers;
    GArray *steps;
} Reading;

Sections *sections_new(Walker *walker, Images *images)
{
    Sections *sections = g_new(Sections, 1);
    *sections = (Sections){walker, calls_new(walker, images),
                           .by_grounds = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                               (GDestroyNotify)g_bytes_unref,
                                                               (GDestroyNotify)lock_flow_free)};
    interner_init(&sections->flows, offsetof(KnownFlow, flow), sizeof(KnownFlow));
    return sections;
}

void sections_free(Sections *sections)
{
    g_hash_table_unref(sections->by_grounds);
    interner_clear(&sections->flows);
    calls_free(sections->calls);
    g_free(sections);
}

Body sections_body(Sections *sections, Image *image, const Symbol *symbol)
{
    const LockCode *code = lock_code_of(sections->walker->codes, image, symbol);
    return (Body){sections->walker->catalogue, image, symbol, code->function, code};
}

static const LockFlow *flow_of(Sections *sections, Image *image, const Symbol *symbol,
                               unsigned layers);

static void add_step(Reading *reading, uint32_t at, LockOperation operation)
{
    if (operation.effect)
        g_array_append_vals(reading->steps, &(FlowStep){operation, at}, 1);
}

/* A function that can take its lock either way may be told which by a constant with a name. */
static SectionEffect mode_by_argument(Reading *reading, uint32_t at, const Symbol *callee)
{
    Body *body = &reading->body;
    const Module *module =
        profile_module(reading->sections->walker->profile, image_module(body->image));
    int64_t value = module_is_runtime(module) ? -1 : body_constant_argument(body, at, 1);
    const char *name = value < 0 ? NULL : image_argument_enumerator(body->image, callee, 1, value);
    return (name ? catalogue_hint(body->catalogue, name).mode : SECTION_NONE) ?: SECTION_EITHER;
}

static bool takes_only_exclusively(const LockFlow *flow)
{
    for (size_t i = 0; flow && i < MOST_TAKES && flow->takes[i]; i++)
        if (flow->takes[i]->operation.effect != SECTION_EXCLUSIVE)
            return false;
    return flow && flow->takes[0];
}

static void add_by_name(Reading *reading, uint32_t at, const Symbol *callee, Hint hint)
{
    Body *body = &reading->body;
    LockOperation operation = {hint.phase == PHASE_RELEASING ? SECTION_END : hint.mode,
                               reference_in_argument(body->function, body_values(body), at, 0),
                               .symbol = body->symbol,
                               .instruction = function_instruction(body->function, at)};
    if (!operation.effect && !symbol_is_import(callee) && reading->layers &&
        takes_only_exclusively(flow_of(reading->sections, body->image, callee, 0)))
        operation.effect = SECTION_EXCLUSIVE;
    operation.effect = operation.effect ?: mode_by_argument(reading, at, callee);
    add_step(reading, at, operation);
}

static bool is_inherited_already(const Reading *reading, uint32_t at, const LockOperation *other)
{
    unsigned count = 0;
    for (guint i = reading->steps->len; i-- > 0;) {
        const FlowStep *step = &g_array_index(reading->steps, FlowStep, i);
        if (step->at != at)
            break;
        if (flow_step_releases(step) == (other->effect == SECTION_END) &&
            (++count == MOST_INHERITED || references_are_equal(step->operation.lock, other->lock)))
            return true;
    }
    return false;
}

static void inherit(Reading *reading, uint32_t at, const Symbol *callee, const FlowStep *step)
{
    Body *body = &reading->body;
    LockOperation operation = step->operation;
    /* Or every store that a function's callees make would be handed up to it. */
    if (operation.is_weak && operation.is_inherited)
        return;
    operation.lock = reference_in_caller(body->function, body_values(body), at, operation.lock);
    /* A small function is there for its lock, as a guard's is, even if it has a way without. */
    operation.is_weak |= step->is_paired || (!step->is_always && callee->size > SMALL_RELEASER);
    operation.is_inherited = true;
    operation.slow_path = 0;
    if (operation.effect == SECTION_EITHER)
        operation.effect = mode_by_argument(reading, at, callee);
    if ((operation.lock.kind || !operation.is_weak) &&
        !is_inherited_already(reading, at, &operation))
        add_step(reading, at, operation);
}

/* The ways to one lock, as its fast and its slow path are, count as one. */
static void add_inherited(Reading *reading, uint32_t at, const Symbol *callee, const LockFlow *flow)
{
    for (int releases = 1; releases >= 0; releases--) {
        Takes seen = 0;
        for (guint i = 0; i < flow->steps->len; i++) {
            const FlowStep *step = &g_array_index(flow->steps, FlowStep, i);
            if (!step->is_passed || flow_step_releases(step) != releases || seen & step->same)
                continue;
            seen |= step->same;
            inherit(reading, at, callee, step);
        }
    }
}

static bool is_in_reach(const Reading *reading, const Call *call)
{
    return call->kind == CALL_TO_READ && reading->layers >= call->layers;
}

/* That of a call which is to be read; else NULL. */
static const LockFlow *callee_flow(const Reading *reading, const Call *call)
{
    return is_in_reach(reading, call) ? flow_of(reading->sections, reading->body.image,
                                                call->callee, reading->layers - call->layers)
                                      : NULL;
}

static void add_call(Reading *reading, const Call *call)
{
    const LockFlow *flow = callee_flow(reading, call);
    if (call->kind == CALL_LISTED)
        add_step(reading, call->at, operation_of_listed(&reading->body, call->at, call->callee));
    else if (call->kind == CALL_NAMED)
        add_by_name(reading, call->at, call->callee, call->hint);
    else if (flow)
        add_inherited(reading, call->at, call->callee, flow);
}

static KnownFlow *known_flow(Sections *sections, const Symbol *symbol, unsigned layers)
{
    return interner_get(&sections->flows, &(KnownFlow){symbol, layers}, offsetof(KnownFlow, flow));
}

static bool may_lock(Sections *sections, Image *image, const Symbol *symbol, unsigned layers);

static bool passes_lock(const LockFlow *flow)
{
    for (guint i = 0; flow && i < flow->steps->len; i++) {
        const FlowStep *step = &g_array_index(flow->steps, FlowStep, i);
        if (step->is_passed && !(step->operation.is_weak && flow_step_releases(step)))
            return true;
    }
    return false;
}

static bool call_may_lock(const Reading *reading, const Call *call)
{
    return call->kind != CALL_TO_READ || (is_in_reach(reading, call) &&
                                          may_lock(reading->sections, reading->body.image,
                                                   call->callee, reading->layers - call->layers) &&
                                          passes_lock(callee_flow(reading, call)));
}

/*
 * Whether a function may have a step that is more than a plain store. Most have none, and this
 * finds that out from their calls alone, without decoding them or following their registers.
 */
static bool may_lock(Sections *sections, Image *image, const Symbol *symbol, unsigned layers)
{
    if (known_flow(sections, symbol, layers)->locking == LOCKING_UNKNOWN) {
        Reading reading = {sections, sections_body(sections, image, symbol), layers};
        const GArray *calls = calls_in(sections->calls, &reading.body);
        bool may = reading.body.code->steps;
        for (guint i = 0; i < calls->len && !may; i++)
            may = call_may_lock(&reading, &g_array_index(calls, Call, i));
        body_clear(&reading.body);
        known_flow(sections, symbol, layers)->locking = may ? LOCKING_PRESENT : LOCKING_ABSENT;
    }
    return known_flow(sections, symbol, layers)->locking == LOCKING_PRESENT;
}

/* A release's slow path follows the release itself, and is no second one. */
static void add_calls_and_atomics(Reading *reading, bool *is_done)
{
    Body *body = &reading->body;
    uint32_t count = body->function->count;
    g_autofree LockOperation *accesses = body->code->steps ? g_new(LockOperation, count) : NULL;
    for (uint32_t at = 0; accesses && at < count; at++) {
        accesses[at] = operation_of_access(body, at);
        if (accesses[at].effect == SECTION_END && accesses[at].slow_path)
            is_done[accesses[at].slow_path] = true;
    }
    const GArray *calls = calls_in(reading->sections->calls, body);
    for (uint32_t at = 0, next = 0; at < count; at++) {
        bool is_call = next < calls->len && g_array_index(calls, Call, next).at == at;
        if (is_call && !is_done[at])
            add_call(reading, &g_array_index(calls, Call, next));
        else if (accesses)
            add_step(reading, at, accesses[at]);
        next += is_call;
        is_done[at] |= accesses && accesses[at].effect;
    }
}

static bool is_taken(const GArray *steps, guint count, Reference word)
{
    for (guint i = 0; i < count; i++) {
        const FlowStep *step = &g_array_index(steps, FlowStep, i);
        if (!flow_step_releases(step) && references_are_equal(step->operation.lock, word))
            return true;
    }
    return false;
}

/* A store to a lock that was taken releases it. One of zero may do so for the caller. */
static void add_stores(Reading *reading, const bool *is_done)
{
    Body *body = &reading->body;
    guint count = reading->steps->len;
    bool is_small = body->symbol->size <= SMALL_RELEASER;
    for (uint32_t at = 0; at < body->function->count && (count || is_small); at++) {
        const Instruction *store = function_instruction(body->function, at);
        bool may_clear = is_small && store->effect.kind == EFFECT_STORE &&
                         store->effect.source == NO_REGISTER &&
                         store->memory.size <= sizeof(uint64_t);
        if (is_done[at] || !(count || may_clear))
            continue;
        LockOperation release = operation_of_store(body, at);
        if (may_clear || is_taken(reading->steps, count, release.lock))
            add_step(reading, at, release);
    }
}

static int compare_steps(const void *left, const void *right)
{
    const FlowStep *a = left, *b = right;
    return (a->at > b->at) - (a->at < b->at);
}

static LockFlow *read_function(Sections *sections, Image *image, const Symbol *symbol,
                               unsigned layers)
{
    Reading reading = {sections, sections_body(sections, image, symbol), layers};
    const Function *function = reading.body.function;
    if (!function || !function->count)
        return NULL;
    reading.steps = g_array_new(FALSE, FALSE, sizeof(FlowStep));
    g_autofree bool *is_done = g_new0(bool, function->count);
    if (may_lock(sections, image, symbol, layers))
        add_calls_and_atomics(&reading, is_done);
    add_stores(&reading, is_done);
    body_clear(&reading.body);
    g_array_sort(reading.steps, compare_steps);
    return lock_flow_new(function, reading.steps);
}

/* All that a function's flow follows from. That is mostly the same for any number of layers. */
static GBytes *grounds_of(Sections *sections, Image *image, const Symbol *symbol, unsigned layers)
{
    Reading reading = {sections, sections_body(sections, image, symbol), layers};
    GPtrArray *grounds = g_ptr_array_new();
    g_ptr_array_add(grounds, (void *)symbol);
    const GArray *calls =
        may_lock(sections, image, symbol, layers) ? calls_in(sections->calls, &reading.body) : NULL;
    for (guint i = 0; calls && i < calls->len; i++) {
        const Call *call = &g_array_index(calls, Call, i);
        g_ptr_array_add(grounds, call->kind == CALL_NAMED ? GINT_TO_POINTER(layers > 0)
                                                          : (void *)callee_flow(&reading, call));
    }
    size_t size = grounds->len * sizeof(void *);
    return g_bytes_new_take(g_ptr_array_free(grounds, FALSE), size);
}

static const LockFlow *flow_of(Sections *sections, Image *image, const Symbol *symbol,
                               unsigned layers)
{
    if (known_flow(sections, symbol, layers)->is_read)
        return known_flow(sections, symbol, layers)->flow;
    g_autoptr(GBytes) grounds = grounds_of(sections, image, symbol, layers);
    void *flow;
    if (!g_hash_table_lookup_extended(sections->by_grounds, grounds, NULL, &flow))
        g_hash_table_insert(sections->by_grounds, g_bytes_ref(grounds),
                            flow = read_function(sections, image, symbol, layers));
    KnownFlow *known = known_flow(sections, symbol, layers);
    known->is_read = true;
    return known->flow = flow;
}

const LockFlow *sections_of(Sections *sections, Image *image, const Symbol *symbol)
{
    return symbol && !calls_is_locks_own(sections->calls, symbol)
               ? flow_of(sections, image, symbol, MOST_LAYERS)
               : NULL;
}
