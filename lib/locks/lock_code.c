#include "locks/lock_code.h"

#include "locks/counters.h"
#include "locks/loops.h"
#include "locks/values.h"

enum {
    SMALL_FUNCTION = 48, /* instructions */
    SLOW_PATH = 160,     /* likewise, of a function that sleeps on its lock's futex */
    LARGEST_LOCK = 64,   /* bytes */
};

struct LockCodes {
    const Catalogue *catalogue;
    GHashTable *by_symbol;
};

typedef struct {
    SymbolicAddress address;
    uint32_t atomic;
} AtomicWord;

typedef struct {
    const Catalogue *catalogue;
    Image *image;
    const Function *function;
    Phase update; /* of its atomic instructions: acquiring, unless its name says releasing */
    LockStep *steps;
    Values *values;
    bool *is_quiet; /* for each instruction, whether a thread may run it while it only waits */
    Interner words;
} Finder;

static const Instruction *instruction_at(const Finder *finder, uint32_t at)
{
    return function_instruction(finder->function, at);
}

static bool is_local(const Finder *finder, uint32_t at)
{
    Register base = instruction_at(finder, at)->memory.base;
    return function_is_frame_base(finder->function, base) ||
           (base != NO_REGISTER &&
            values_is_local(finder->values, values_address(finder->values, at)));
}

static bool has_pause(const Function *function)
{
    for (uint32_t at = 0; function && at < function->count; at++)
        if (function_instruction(function, at)->kind == KIND_PAUSE)
            return true;
    return false;
}

static bool calls_backoff(const Finder *finder, const Instruction *call)
{
    const Symbol *callee = finder->image && call->flow == FLOW_CALL && call->target
                               ? image_symbol_at(finder->image, call->target)
                               : NULL;
    if (!callee)
        return false;
    const Entry *entry = catalogue_find(finder->catalogue, callee->name, SCOPE_ANY);
    if (entry->role != ROLE_NONE)
        return entry->role == ROLE_BACKOFF ||
               (entry->phase == PHASE_SPINNING && entry->family->is_primitive);
    return callee->size <= 32 && has_pause(image_function(finder->image, callee));
}

/* A call such as pthread_mutex_trylock() whose result is tested is as good as an atomic swap. */
static bool is_try(const Finder *finder, uint32_t at)
{
    const Function *function = finder->function;
    if (function_flow(function, at) != FLOW_CALL || !finder->image)
        return false;
    bool is_tested = false;
    for (uint32_t i = at + 1; i < MIN(function->count, at + 4); i++)
        is_tested |= function_flow(function, i) == FLOW_BRANCH;
    bool may_try = is_tested && image_name_has(finder->image, function_target(function, at), "try");
    const Symbol *callee = may_try ? image_callee(finder->image, function, at) : NULL;
    return callee && catalogue_section(finder->catalogue, callee->name, -1).effect > SECTION_END;
}

static SymbolicAddress word_at(const Finder *finder, uint32_t anchor)
{
    return instruction_at(finder, anchor)->flow == FLOW_CALL
               ? values_first_argument(finder->values, anchor)
               : values_address(finder->values, anchor);
}

static bool is_quiet(const Finder *finder, uint32_t at)
{
    const Instruction *instruction = instruction_at(finder, at);
    if (instruction->kind == KIND_ATOMIC)
        return atomic_is_tested(finder->function, at);
    if (instruction->flow == FLOW_CALL)
        return calls_backoff(finder, instruction) || is_try(finder, at);
    return instruction->flow != FLOW_UNKNOWN &&
           (!instruction->memory.writes || is_local(finder, at));
}

/* The first atomic instruction on the word that an instruction touches, or NULL. */
static const AtomicWord *atomic_word(const Finder *finder, uint32_t at)
{
    SymbolicAddress address = values_address(finder->values, at);
    uint32_t id = interner_find(&finder->words, &address, sizeof address);
    return id == NOT_INTERNED ? NULL : interner_item(&finder->words, id);
}

static void mark_access(Finder *finder, uint32_t at, Phase phase)
{
    finder->steps[at] =
        (LockStep){.anchor = at, .phase = phase, .has_word = true, .touches_lock = true};
}

/* An atomic instruction, and every plain access to its word. */
static void mark_words(Finder *finder)
{
    for (uint32_t at = 0; at < finder->function->count; at++) {
        if (instruction_at(finder, at)->kind != KIND_ATOMIC)
            continue;
        mark_access(finder, at, finder->update);
        SymbolicAddress address = values_address(finder->values, at);
        if (address.base && !atomic_word(finder, at))
            ((AtomicWord *)interner_get(&finder->words, &address, sizeof address))->atomic = at;
    }
    for (uint32_t at = 0; at < finder->function->count; at++)
        if (!finder->steps[at].phase && atomic_word(finder, at))
            mark_access(finder, at,
                        instruction_at(finder, at)->memory.writes ? PHASE_RELEASING
                                                                  : finder->update);
}

/* The access to a loop's word: one that atomic instructions use, or else the last load. */
static bool find_anchor(const Finder *finder, const Loop *loop, uint32_t *anchor)
{
    bool is_found = false;
    for (uint32_t i = 0; i < loop->count; i++) {
        uint32_t at = loop->members[i];
        const Instruction *member = instruction_at(finder, at);
        if (member->kind == KIND_ATOMIC || atomic_word(finder, at) || is_try(finder, at)) {
            *anchor = at;
            return true;
        }
        if (member->memory.reads && member->flow != FLOW_CALL && !is_local(finder, at)) {
            *anchor = at;
            is_found = true;
        }
    }
    return is_found;
}

static bool backs_off(const Finder *finder, const Loop *loop)
{
    for (uint32_t i = 0; i < loop->count; i++) {
        const Instruction *member = instruction_at(finder, loop->members[i]);
        if (member->kind == KIND_PAUSE || member->flow == FLOW_CALL)
            return true;
    }
    return false;
}

static void mark_loop(Finder *finder, const Loop *loop, Phase phase)
{
    uint32_t anchor = 0;
    bool has_word = find_anchor(finder, loop, &anchor);
    for (uint32_t i = 0; i < loop->count; i++) {
        uint32_t at = loop->members[i];
        LockStep *step = &finder->steps[at];
        if (instruction_at(finder, at)->kind != KIND_ATOMIC && step->phase != PHASE_SPINNING)
            step->phase = phase;
        if (has_word && !step->has_word)
            *step = (LockStep){.anchor = anchor,
                               .phase = step->phase,
                               .has_word = true,
                               .touches_lock = at == anchor && !is_try(finder, at)};
    }
}

/* A loop that only counts pauses takes the word of the loop around it. */
static void mark_delay(Finder *finder, const Loop *delay)
{
    for (uint32_t i = 0; i < delay->count; i++) {
        Indexes after = function_successors(finder->function, delay->members[i]);
        for (uint32_t way = 0; way < MIN(after.count, 2); way++) {
            Loop outer = loop_through(finder->function, finder->is_quiet, indexes_at(after, way));
            uint32_t anchor;
            if (!finder->is_quiet[indexes_at(after, way)] || !find_anchor(finder, &outer, &anchor))
                continue;
            for (uint32_t k = 0; k < delay->count; k++)
                finder->steps[delay->members[k]] =
                    (LockStep){.anchor = anchor, .phase = PHASE_SPINNING, .has_word = true};
            return;
        }
    }
}

/* The atomic instruction whose result another uses, as a ticket lock's loop does; or NULL. */
static const Instruction *ticket_used_at(const Finder *finder, uint32_t at)
{
    const Instruction *user = instruction_at(finder, at);
    for (Register reg = 0; reg < machine_facts(finder->function->machine)->register_count; reg++) {
        const Instruction *writer =
            user->flow == FLOW_NEXT && user->reads & register_bit(reg)
                ? values_writer(finder->values, values_before(finder->values, at, reg).origin)
                : NULL;
        if (writer && writer->kind == KIND_ATOMIC)
            return writer;
    }
    return NULL;
}

static bool awaits_ticket(const Finder *finder, const Loop *loop)
{
    for (uint32_t i = 0; i < loop->count; i++)
        if (ticket_used_at(finder, loop->members[i]))
            return true;
    return false;
}

static void mark_loops_at(Finder *finder, uint32_t at)
{
    const Instruction *instruction = instruction_at(finder, at);
    Loop loop = loop_that_polls(finder->function, at);
    uint32_t anchor;
    if (find_anchor(finder, &loop, &anchor))
        mark_loop(finder, &loop, PHASE_SPINNING);
    if (!finder->is_quiet[at] || is_try(finder, at) ||
        (instruction->kind != KIND_PAUSE && instruction->kind != KIND_ATOMIC &&
         instruction->flow != FLOW_CALL))
        return;
    loop = loop_through(finder->function, finder->is_quiet, at);
    bool has_word = find_anchor(finder, &loop, &anchor);
    /* A loop that sleeps is a lock's only if an atomic instruction or a try has a part in it. */
    if (instruction->flow == FLOW_CALL &&
        !(has_word && (finder->steps[anchor].touches_lock || is_try(finder, anchor) ||
                       awaits_ticket(finder, &loop))))
        return;
    mark_loop(finder, &loop, backs_off(finder, &loop) ? PHASE_SPINNING : finder->update);
    if (instruction->kind == KIND_PAUSE)
        finder->steps[at].phase = PHASE_SPINNING;
    if (!has_word)
        mark_delay(finder, &loop);
}

/* The first atomic instruction on the word that a step is about, or else the step's anchor. */
static uint32_t word_of(const Finder *finder, const LockStep *step)
{
    const AtomicWord *word = atomic_word(finder, step->anchor);
    return word ? word->atomic : step->anchor;
}

/* Counters and reference counts are changed atomically too, but nobody waits for them. */
static void unmark_counters(Finder *finder)
{
    uint32_t count = finder->function->count;
    g_autofree bool *is_lock = g_new0(bool, count);
    Atomics atomics = {finder->catalogue, finder->image, finder->function, finder->values,
                       finder->steps};
    for (uint32_t at = 0; at < count; at++) {
        const LockStep *step = &finder->steps[at];
        if (step->has_word && (step->phase == PHASE_SPINNING || access_is_of_lock(&atomics, at)))
            is_lock[word_of(finder, step)] = true;
        const Instruction *ticket =
            step->phase == PHASE_SPINNING ? ticket_used_at(finder, at) : NULL;
        if (ticket)
            is_lock[word_of(finder, &finder->steps[ticket->index])] = true;
    }
    for (LockStep *step = finder->steps; step < finder->steps + count; step++)
        if (step->has_word && !is_lock[word_of(finder, step)])
            *step = (LockStep){0};
}

/* The first instruction that touches a lock in one of the arguments. */
static bool find_argument_lock(const Finder *finder, uint32_t *anchor)
{
    for (*anchor = 0; *anchor < finder->function->count; ++*anchor)
        if (finder->steps[*anchor].touches_lock &&
            values_is_argument(finder->values, values_address(finder->values, *anchor)))
            return true;
    return false;
}

/* A system call, or a call of syscall(), whose number is that of futex(2). */
static bool calls_futex(const Finder *finder, uint32_t at)
{
    const Instruction *call = instruction_at(finder, at);
    Machine machine = finder->function->machine;
    if (call->traits & TRAIT_SYSCALL) {
        SymbolicValue number = values_before(finder->values, at, system_call_register(machine));
        return number.origin == ORIGIN_ZERO && system_call_is_futex(machine, number.offset);
    }
    const Symbol *callee =
        finder->image && call->target ? image_symbol_at(finder->image, call->target) : NULL;
    SymbolicAddress number = values_first_argument(finder->values, at);
    return callee && g_str_has_prefix(callee->name, "syscall") && number.base == ORIGIN_ZERO &&
           system_call_is_futex(machine, number.offset);
}

static bool does_nothing_else(const Finder *finder)
{
    uint32_t count = finder->function->count, most = SMALL_FUNCTION;
    for (uint32_t at = 0; at < count && count <= SLOW_PATH; at++) {
        if (calls_futex(finder, at))
            most = SLOW_PATH;
        else if (!finder->is_quiet[at] && instruction_at(finder, at)->kind != KIND_ATOMIC)
            return false;
    }
    return count <= most;
}

/* Ties the function's other instructions to that word. They may touch the lock's other fields. */
static void mark_argument_lock(Finder *finder, uint32_t anchor, bool is_own)
{
    SymbolicAddress word = values_address(finder->values, anchor);
    for (uint32_t at = 0; at < finder->function->count; at++) {
        LockStep *step = &finder->steps[at];
        if (step->has_word)
            continue;
        *step = (LockStep){.anchor = anchor, .phase = step->phase, .has_word = true};
        SymbolicAddress touched = values_address(finder->values, at);
        int64_t distance = (int64_t)((uint64_t)word.offset - (uint64_t)touched.offset);
        step->touches_lock = is_own && addresses_share_base(word, touched) &&
                             distance > -LARGEST_LOCK && distance < LARGEST_LOCK;
        step->word_offset = step->touches_lock ? (int16_t)distance : 0;
    }
}

static void express_words(Finder *finder)
{
    for (uint32_t at = 0; at < finder->function->count; at++) {
        LockStep *step = &finder->steps[at];
        if (!step->has_word)
            continue;
        SymbolicAddress word = word_at(finder, step->anchor);
        step->before = values_express(finder->values, word, at, false);
        step->after = values_express(finder->values, word, at, true);
    }
}

static bool may_have_locks(const Finder *finder)
{
    const Function *function = finder->function;
    uint32_t count;
    const Exit *calls = function_calls(function, &count);
    for (uint32_t i = 0; !function->may_spin && i < count; i++)
        if (is_try(finder, calls[i].from))
            return true;
    return function->may_spin;
}

LockCode lock_code_find(const Catalogue *catalogue, Image *image, const char *name,
                        const Function *function)
{
    LockCode code = {function};
    if (!function || !may_have_locks(&(Finder){catalogue, image, function}))
        return code;
    const Entry *entry = catalogue_find(catalogue, name, SCOPE_ANY);
    if (entry->role == ROLE_IGNORED)
        return code;
    Hint hint =
        entry->role == ROLE_LOCK ? (Hint){entry->phase, true} : catalogue_hint(catalogue, name);
    g_autoptr(Values) values = values_new(function);
    g_autofree bool *quiet = g_new(bool, function->count);
    code.steps = g_new0(LockStep, function->count);
    Finder finder = {
        catalogue,  image,  function, hint.phase == PHASE_RELEASING ? hint.phase : PHASE_ACQUIRING,
        code.steps, values, quiet};
    interner_init(&finder.words, sizeof(SymbolicAddress), sizeof(AtomicWord));
    for (uint32_t at = 0; at < function->count; at++)
        quiet[at] = is_quiet(&finder, at);
    mark_words(&finder);
    for (uint32_t at = 0; at < function->count; at++)
        mark_loops_at(&finder, at);
    if (!hint.is_lock)
        unmark_counters(&finder);
    uint32_t anchor;
    if (find_argument_lock(&finder, &anchor)) {
        code.is_own = hint.phase || does_nothing_else(&finder);
        code.word_offset = (int32_t)values_address(values, anchor).offset;
        mark_argument_lock(&finder, anchor, code.is_own);
    }
    express_words(&finder);
    interner_clear(&finder.words);
    return code;
}

static void lock_code_free(void *data)
{
    g_free(((LockCode *)data)->steps);
    g_free(data);
}

LockCodes *lock_codes_new(const Catalogue *catalogue)
{
    LockCodes *codes = g_new(LockCodes, 1);
    *codes = (LockCodes){catalogue, g_hash_table_new_full(NULL, NULL, NULL, lock_code_free)};
    return codes;
}

void lock_codes_free(LockCodes *codes)
{
    g_hash_table_unref(codes->by_symbol);
    g_free(codes);
}

const LockCode *lock_code_of(LockCodes *codes, Image *image, const Symbol *symbol)
{
    LockCode *code = g_hash_table_lookup(codes->by_symbol, symbol);
    if (!code) {
        code = g_new0(LockCode, 1);
        if (symbol)
            *code = lock_code_find(codes->catalogue, image, symbol->name,
                                   image_function(image, symbol));
        g_hash_table_insert(codes->by_symbol, (void *)symbol, code);
    }
    return code;
}

const LockStep *lock_code_back_off(const LockCode *code)
{
    for (uint32_t at = 0; code->steps && at < code->function->count; at++)
        if (code->steps[at].phase == PHASE_SPINNING && code->steps[at].anchor != at &&
            function_flow(code->function, at) == FLOW_CALL)
            return &code->steps[at];
    return NULL;
}
