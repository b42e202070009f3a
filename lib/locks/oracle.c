#include "locks/oracle.h"

#include "code/replay.h"
#include "locks/values.h"

enum { MOST_BETWEEN = 64, FARTHEST_STORE = 4 };

typedef struct {
    const Catalogue *catalogue;
    Images *images;
    Callers *callers;
    Blame *blame;
    LockCodes *codes;
    GPtrArray *expressions; /* NULL unless data other than locks is kept */
} Oracle;

/* A suspect, and the instruction at which the registers were saved. */
typedef struct {
    const Function *function;
    const Instruction *blamed;
    const Instruction *sampled;
    bool is_exact; /* they are one, and it may or may not have run */
} Moment;

static bool is_just_before(const Moment *moment)
{
    const Function *function = moment->function;
    return function_has_edge(function, moment->blamed->index, moment->sampled->index);
}

/* The registers that may have changed since the blamed instruction began. */
static uint64_t overwritten(const Moment *moment)
{
    const Function *function = moment->function;
    if (moment->blamed == moment->sampled)
        return moment->is_exact ? moment->blamed->writes : 0;
    uint64_t written = moment->blamed->writes;
    if (is_just_before(moment))
        return written;
    /* From further back, every way to the sample must lead from the blamed instruction. */
    uint32_t between[MOST_BETWEEN] = {moment->sampled->index};
    for (uint32_t next = 0, count = 1; next < count; next++) {
        Indexes before = function_predecessors(function, between[next]);
        if (!before.count || before.count > MOST_BETWEEN - count)
            return UINT64_MAX;
        for (uint32_t i = 0; i < before.count; i++) {
            const Instruction *earlier = function_instruction(function, indexes_at(before, i));
            written |= earlier->writes;
            if (earlier != moment->blamed)
                between[count++] = indexes_at(before, i);
        }
    }
    return written;
}

static AddressSum data_address(const Moment *moment)
{
    const MemoryOperand *memory = &moment->blamed->memory;
    if (!memory->is_plain ||
        overwritten(moment) & (register_bit(memory->base) | register_bit(memory->index)))
        return (AddressSum){0};
    return (AddressSum){memory->displacement,
                        memory->base,
                        memory->index,
                        memory->index == NO_REGISTER ? 0 : memory->scale,
                        (moment->blamed->traits & TRAIT_PC_RELATIVE) != 0,
                        true};
}

static bool sums_are_equal(const AddressSum *a, const AddressSum *b)
{
    return a->is_known && b->is_known && a->displacement == b->displacement && a->base == b->base &&
           a->index == b->index && a->scale == b->scale && a->is_from_ip == b->is_from_ip;
}

static AddressSum word_address(const LockCode *code, const Moment *moment)
{
    const LockStep *blamed = &code->steps[moment->blamed->index];
    const LockStep *sampled = &code->steps[moment->sampled->index];
    if (blamed == sampled)
        return !moment->is_exact || sums_are_equal(&blamed->before, &blamed->after)
                   ? blamed->before
                   : (AddressSum){0};
    return is_just_before(moment) ? blamed->after : (AddressSum){0};
}

/* The load of an increment takes the samples, though its store is what makes the line move. */
static bool is_stored_back(const Function *function, const Instruction *load)
{
    const MemoryOperand *from = &load->memory;
    for (uint32_t at = load->index + 1; at < function->count && at <= load->index + FARTHEST_STORE;
         at++) {
        const Instruction *last = function_instruction(function, at - 1);
        const Instruction *next = function_instruction(function, at);
        const MemoryOperand *to = &next->memory;
        if (last->flow != FLOW_NEXT || next->after_gap ||
            last->writes & (register_bit(from->base) | register_bit(from->index)))
            return false;
        if (to->writes && to->is_plain && to->base == from->base && to->index == from->index &&
            to->scale == from->scale && to->displacement == from->displacement)
            return true;
    }
    return false;
}

static AccessRule rule_of_access(const Function *function, const Instruction *instruction)
{
    const MemoryOperand *memory = &instruction->memory;
    bool writes = memory->writes || instruction->traits & TRAIT_LOAD_RESERVED ||
                  is_stored_back(function, instruction);
    return (AccessRule){.flags = (memory->reads ? ACCESS_READ : 0) | (writes ? ACCESS_WRITE : 0),
                        .size = memory->size};
}

static AccessRule rule_of_suspect(const LockCode *code, const Moment *moment, InstructionKind kind)
{
    const Instruction *blamed = moment->blamed;
    const LockStep *step = code->steps ? &code->steps[blamed->index] : NULL;
    AddressSum word = step && step->has_word ? word_address(code, moment) : (AddressSum){0};
    AccessRule rule = {0};
    if (instruction_accesses_memory(blamed) && kind != KIND_OTHER && kind != KIND_STRING) {
        rule = rule_of_access(code->function, blamed);
        rule.address = data_address(moment);
    }
    if (rule.flags && step && step->touches_lock) {
        word.displacement = (int64_t)((uint64_t)word.displacement - (uint64_t)step->word_offset);
        rule.address = rule.address.is_known ? rule.address : word;
        rule.flags |= ACCESS_LOCK;
        rule.word_offset = step->word_offset;
    } else if (word.is_known && !(rule.flags && moment->is_exact) &&
               (step->phase || !rule.address.is_known)) {
        /* A loop's time is spent on the word that it polls. */
        rule = step->phase ? rule_of_access(code->function,
                                            function_instruction(code->function, step->anchor))
                           : (AccessRule){0};
        rule.address = word;
        rule.flags |= ACCESS_LOCK | ACCESS_AWAITED;
        /* Only what an instruction itself touches has a size that a measured address may take. */
        rule.size = moment->is_exact ? 0 : rule.size;
    }
    return rule;
}

AccessRule access_rule(const LockCode *code, const Instruction *sampled, Suspects suspects,
                       bool is_exact)
{
    AccessRule agreed = {0};
    for (uint32_t i = 0; i < suspects.count; i++) {
        const Suspect *suspect = &suspects.suspects[i];
        if (!function_has(code->function, suspect->instruction))
            return (AccessRule){0};
        Moment moment = {code->function, suspect->instruction, sampled, is_exact};
        AccessRule rule = rule_of_suspect(code, &moment, suspect->kind);
        if (i == 0)
            agreed = rule;
        else if (!sums_are_equal(&rule.address, &agreed.address) ||
                 rule.word_offset != agreed.word_offset)
            return (AccessRule){0};
        agreed.flags |= rule.flags;
        agreed.size = MAX(agreed.size, rule.size);
    }
    return agreed;
}

static void *oracle_open(const void *catalogue, const Profile *profile, Images *images)
{
    Oracle *oracle = g_new(Oracle, 1);
    *oracle = (Oracle){catalogue, images, callers_new(profile, images)};
    oracle->blame = blame_new(profile, images, oracle->callers);
    oracle->codes = lock_codes_new(catalogue);
    if (profile->kept & KEEP_DATA)
        oracle->expressions = g_ptr_array_new_with_free_func(g_free);
    return oracle;
}

static void oracle_close(void *state)
{
    Oracle *oracle = state;
    g_clear_pointer(&oracle->expressions, g_ptr_array_unref);
    lock_codes_free(oracle->codes);
    blame_free(oracle->blame);
    callers_free(oracle->callers);
    g_free(oracle);
}

static SystemCall oracle_call_before(void *state, LocationId location)
{
    const Site *site = images_site(((Oracle *)state)->images, location);
    const Function *function = site->symbol ? image_function(site->image, site->symbol) : NULL;
    const Instruction *call =
        function ? function_instruction_at(function, site->address - 1) : NULL;
    if (!call)
        return CALL_UNREADABLE;
    if (!(call->traits & TRAIT_SYSCALL))
        return CALL_NONE;
    g_autoptr(Values) values = values_new(function);
    SymbolicValue number =
        values_before(values, call->index, system_call_register(function->machine));
    if (number.origin != ORIGIN_ZERO)
        return CALL_BY_NUMBER;
    return system_call_is_futex(function->machine, number.offset) ? CALL_FUTEX : CALL_NONE;
}

static const Expression *keep_expression(Oracle *oracle, Expression *expression)
{
    if (expression)
        g_ptr_array_add(oracle->expressions, expression);
    return expression;
}

/* What else the registers tell of an access, for finding why it is slow. */
static void add_replays(Oracle *oracle, const Moment *moment, AccessRule *rule)
{
    const Function *function = moment->function;
    const Effect *effect = &moment->blamed->effect;
    uint32_t blamed = moment->blamed->index;
    uint32_t sampled = moment->sampled->index;
    if (!rule->address.is_known)
        rule->replayed = keep_expression(oracle, replay_last_address(function, blamed, sampled));
    rule->next = keep_expression(oracle, replay_next_address(function, blamed, sampled));
    rule->sampled_at = moment->sampled->address;
    rule->value = effect->destination;
    rule->has_value = effect->kind == EFFECT_LOAD && effect->destination != NO_REGISTER &&
                      is_just_before(moment) && function_predecessors(function, sampled).count == 1;
}

static AccessRule oracle_access_at(void *state, const SampleKey *sample)
{
    Oracle *oracle = state;
    const Site *site = images_site(oracle->images, sample->location);
    const LockCode *code = lock_code_of(oracle->codes, site->image, site->symbol);
    const Instruction *sampled =
        code->function ? function_instruction_at(code->function, site->address) : NULL;
    if (!sampled)
        return (AccessRule){0};
    /* The time of a system call's return falls here, where x86-64 still has its argument. */
    const MachineFacts *facts = machine_facts(code->function->machine);
    if (code->function->machine == MACHINE_X86_64 &&
        oracle_call_before(oracle, sample->location) == CALL_FUTEX)
        return (AccessRule){{0, facts->arguments[0], NO_REGISTER, .is_known = true}, ACCESS_LOCK};
    bool is_exact = sample->flags & SAMPLE_EXACT;
    /* A memory sample is of its instruction's access, whatever the event is called. */
    Suspect itself = {site->symbol, sampled, sampled->kind};
    Suspects suspects = is_exact ? (Suspects){&itself, 1} : blame_sample(oracle->blame, sample);
    AccessRule rule = access_rule(code, sampled, suspects, is_exact);
    if (oracle->expressions && !is_exact && suspects.count == 1 && rule.flags &&
        !(rule.flags & ACCESS_LOCK))
        add_replays(oracle, &(Moment){code->function, suspects.suspects->instruction, sampled},
                    &rule);
    if (rule.address.is_from_ip)
        rule.address.displacement = (int64_t)((uint64_t)rule.address.displacement - site->address);
    return rule;
}

/* The catalogue's other locks sleep on their own words, or on those of other locks. */
static AddressSum oracle_word_in_frame(void *state, LocationId location)
{
    Oracle *oracle = state;
    const Site *site = images_site(oracle->images, location);
    if (!site->symbol || !site->is_return || site->symbol->is_unnamed)
        return (AddressSum){0};
    const Entry *entry = catalogue_find(oracle->catalogue, site->name, SCOPE_USER);
    if (entry->role == ROLE_LOCK ? !entry->family->parks : entry->role != ROLE_NONE)
        return (AddressSum){0};
    const LockCode *code = lock_code_of(oracle->codes, site->image, site->symbol);
    const Instruction *call =
        code->is_own ? function_instruction_at(code->function, site->address - 1) : NULL;
    AddressSum word = call ? code->steps[call->index].after : (AddressSum){0};
    return word.is_from_ip ? (AddressSum){0} : word;
}

CodeOracle lock_oracle(const Catalogue *catalogue)
{
    return (CodeOracle){catalogue,          oracle_open, oracle_access_at, oracle_word_in_frame,
                        oracle_call_before, oracle_close};
}
