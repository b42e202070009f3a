#include "holders/sections.h"

#include "fields/fields.h"

enum {
    /* A function is read to a depth of three calls, where the catalogue's wrappers count less. */
    MOST_LAYERS = 12,
    LAYERS_A_CALL = 4,
    SMALL_CALLEE = 1024,  /* bytes; a larger one is read only if it is on some stack */
    SMALL_RELEASER = 256, /* the same, of one that may release a lock by a plain store */
    MOST_INHERITED = 4,   /* operations from one call */
};

struct Sections {
    Walker *walker;
    GHashTable *on_stacks; /* Symbols */
    Interner flows;
    Interner names;
};

/* The answer depends on how many layers may be looked through, and on nothing asked before. */
typedef struct {
    const Symbol *symbol;
    uint64_t layers;
    LockFlow *flow;
    bool is_read;
    enum { LOCKING_UNKNOWN, LOCKING_ABSENT, LOCKING_PRESENT } locking; /* see may_lock() */
} KnownFlow;

typedef struct {
    const Symbol *symbol;
    SectionRule rule;
    Hint hint;
    unsigned layers; /* that a call of it uses up */
} KnownName;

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
    *sections = (Sections){walker, g_hash_table_new(NULL, NULL)};
    interner_init(&sections->flows, offsetof(KnownFlow, flow), sizeof(KnownFlow));
    interner_init(&sections->names, offsetof(KnownName, rule), sizeof(KnownName));
    for (LocationId id = 1; id < walker->profile->locations.count; id++)
        g_hash_table_add(sections->on_stacks, (void *)images_site(images, id)->symbol);
    return sections;
}

void sections_free(Sections *sections)
{
    for (uint32_t i = 0; i < sections->flows.count; i++)
        lock_flow_free(((KnownFlow *)interner_item(&sections->flows, i))->flow);
    interner_clear(&sections->flows);
    interner_clear(&sections->names);
    g_hash_table_unref(sections->on_stacks);
    g_free(sections);
}

static KnownName name_of(Sections *sections, const Symbol *symbol)
{
    uint32_t count = sections->names.count;
    KnownName *known =
        interner_get(&sections->names, &(KnownName){symbol}, offsetof(KnownName, rule));
    if (sections->names.count > count) {
        known->rule = catalogue_section(sections->walker->catalogue, symbol->name, -1);
        bool is_wrapper =
            catalogue_find(sections->walker->catalogue, symbol->name, SCOPE_USER)->role ==
            ROLE_WRAPPER;
        known->layers = is_wrapper ? 1 : LAYERS_A_CALL;
        known->hint = catalogue_hint(sections->walker->catalogue, symbol->name);
    }
    return *known;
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

static bool is_import(const Symbol *symbol)
{
    return !symbol->size || g_str_has_suffix(symbol->name, "@plt");
}

/* Whether a function does with its argument what its name says, as far as its code shows. */
static bool is_as_named(Reading *reading, const Symbol *callee, Hint hint)
{
    if (!hint.phase || is_import(callee))
        return hint.is_lock;
    const LockCode *code =
        lock_code_of(reading->sections->walker->codes, reading->body.image, callee);
    bool only_stores = hint.is_lock && hint.phase == PHASE_RELEASING && code->function &&
                       callee->size <= SMALL_RELEASER;
    for (uint32_t at = 0; only_stores && at < code->function->count; at++)
        only_stores = !function_target(code->function, at) &&
                      !(function_instruction(code->function, at)->traits & TRAIT_PC_RELATIVE);
    return code->is_own || only_stores;
}

static void add_by_name(Reading *reading, uint32_t at, const Symbol *callee, Hint hint)
{
    Body *body = &reading->body;
    LockOperation operation = {hint.phase == PHASE_RELEASING ? SECTION_END : hint.mode,
                               reference_in_argument(body->function, body_values(body), at, 0),
                               .symbol = body->symbol,
                               .instruction = function_instruction(body->function, at)};
    if (!operation.effect && !is_import(callee) && reading->layers &&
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

/* The functions of a lasting lock take others to keep their tables, and so are read like any. */
static bool is_locks_own(SectionRule rule)
{
    return rule.is_listed && !(rule.family && rule.family->is_lasting);
}

/* Where the steps of a call come from. */
typedef enum { FROM_NOWHERE, FROM_CATALOGUE, FROM_NAME, FROM_CODE } StepSource;

static StepSource source_of(Reading *reading, const Symbol *callee, KnownName name)
{
    if (is_locks_own(name.rule))
        return name.rule.effect ? FROM_CATALOGUE : FROM_NOWHERE;
    if (!name.rule.is_listed && is_as_named(reading, callee, name.hint))
        return FROM_NAME;
    bool is_worth_reading =
        callee->size <= SMALL_CALLEE || g_hash_table_contains(reading->sections->on_stacks, callee);
    return reading->layers >= name.layers && !is_import(callee) && is_worth_reading ? FROM_CODE
                                                                                    : FROM_NOWHERE;
}

static void add_call(Reading *reading, uint32_t at, const Symbol *callee)
{
    KnownName name = name_of(reading->sections, callee);
    StepSource source = source_of(reading, callee, name);
    if (source == FROM_CATALOGUE) {
        add_step(reading, at, operation_of_listed(&reading->body, at, callee));
    } else if (source == FROM_NAME) {
        add_by_name(reading, at, callee, name.hint);
    } else if (source == FROM_CODE) {
        const LockFlow *flow =
            flow_of(reading->sections, reading->body.image, callee, reading->layers - name.layers);
        if (flow)
            add_inherited(reading, at, callee, flow);
    }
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

static bool call_may_lock(Reading *reading, const Symbol *callee)
{
    KnownName name = name_of(reading->sections, callee);
    StepSource source = source_of(reading, callee, name);
    if (source != FROM_CODE)
        return source != FROM_NOWHERE;
    unsigned layers = reading->layers - name.layers;
    return may_lock(reading->sections, reading->body.image, callee, layers) &&
           passes_lock(flow_of(reading->sections, reading->body.image, callee, layers));
}

/*
 * Whether a function may have a step that is more than a plain store. Most have none, and this
 * finds that out from their calls alone, without decoding them or following their registers.
 */
static bool may_lock(Sections *sections, Image *image, const Symbol *symbol, unsigned layers)
{
    if (known_flow(sections, symbol, layers)->locking == LOCKING_UNKNOWN) {
        Reading reading = {sections, sections_body(sections, image, symbol), layers};
        const Function *function = reading.body.function;
        bool may = reading.body.code->steps;
        for (uint32_t at = 0; function && at < function->count && !may; at++) {
            const Symbol *callee = body_callee(&reading.body, at);
            may = callee && call_may_lock(&reading, callee);
        }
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
    for (uint32_t at = 0; at < count; at++) {
        const Symbol *callee = is_done[at] ? NULL : body_callee(body, at);
        if (callee)
            add_call(reading, at, callee);
        else if (accesses)
            add_step(reading, at, accesses[at]);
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

static const LockFlow *flow_of(Sections *sections, Image *image, const Symbol *symbol,
                               unsigned layers)
{
    if (!known_flow(sections, symbol, layers)->is_read) {
        LockFlow *flow = read_function(sections, image, symbol, layers);
        KnownFlow *known = known_flow(sections, symbol, layers);
        known->flow = flow;
        known->is_read = true;
    }
    return known_flow(sections, symbol, layers)->flow;
}

const LockFlow *sections_of(Sections *sections, Image *image, const Symbol *symbol)
{
    return symbol && !is_locks_own(name_of(sections, symbol).rule)
               ? flow_of(sections, image, symbol, MOST_LAYERS)
               : NULL;
}
