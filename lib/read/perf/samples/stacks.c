#include "read/perf/samples/stacks.h"

#include "read/perf/samples/late_chain.h"
#include "read/perf/samples/link_register.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    WORD = sizeof(uint64_t),
    CHAIN_CACHE_SIZE = 1 << 14,
    LBR_DEPTH = 32, /* the most that any processor keeps */
};

/* The stack of a call chain, after all that it follows from. */
typedef struct {
    XXH128_hash_t words;
    SpaceId user;
    SpaceId kernel;
    uint16_t mode;
    uint16_t most_frames; /* never zero, as it is in an unused entry */
    StackId stack;
} CachedChain;

struct StackReader {
    Resolver *resolver;
    const CodeView *code;
    ChainCode *chain_code;
    GArray *mended;   /* the words of a chain */
    GPtrArray *rules; /* by location; NULL until asked for */
    uint32_t most_frames;
    Stack stack; /* under construction, in `frames` */
    LocationId frames[MOST_FRAMES];
    CachedChain recent_chains[CHAIN_CACHE_SIZE];
};

StackReader *stack_reader_new(Resolver *resolver, const CodeView *code)
{
    StackReader *reader = g_new0(StackReader, 1);
    reader->resolver = resolver;
    reader->code = code;
    reader->chain_code = chain_code_new(resolver, code);
    reader->mended = g_array_new(FALSE, FALSE, WORD);
    reader->rules = g_ptr_array_new_with_free_func((GDestroyNotify)frame_rule_free);
    reader->most_frames = resolver->profile->kept & KEEP_STACK ? MOST_FRAMES : CALLER_DEPTH;
    return reader;
}

void stack_reader_free(StackReader *reader)
{
    if (!reader)
        return;
    chain_code_free(reader->chain_code);
    g_array_unref(reader->mended);
    g_ptr_array_unref(reader->rules);
    g_free(reader);
}

static void begin_stack(StackReader *reader)
{
    reader->stack = (Stack){.frames = reader->frames};
}

static bool has_ended(const StackReader *reader)
{
    return reader->stack.flags & (STACK_BROKEN | STACK_CUT_SHORT);
}

static void push(StackReader *reader, LocationId location)
{
    if (reader->stack.depth == reader->most_frames)
        reader->stack.flags |= STACK_CUT_SHORT;
    else
        reader->frames[reader->stack.depth++] = location;
}

/* Whatever follows a user address outside all code was not reached through a real frame. */
static LocationId push_user(StackReader *reader, const Task *task, uint64_t address, bool is_return)
{
    LocationId location = resolve_location(reader->resolver, task->state.user, address, is_return);
    if (location)
        push(reader, location);
    else
        reader->stack.flags |= STACK_BROKEN;
    return location;
}

static CpuMode mode_of_marker(uint64_t marker)
{
    return marker == CONTEXT_KERNEL ? MODE_KERNEL
           : marker == CONTEXT_USER ? MODE_USER
                                    : MODE_UNKNOWN;
}

/* A chain starts with the sampled address, perhaps after a marker of its mode. */
static inline Cursor without_leaf(Cursor chain, CpuMode mode)
{
    Cursor rest = chain;
    uint64_t first = cursor_u64(&rest);
    if (first < CONTEXT_LOWEST)
        return rest;
    bool has_leaf = mode_of_marker(first) == mode && cursor_u64(&rest) < CONTEXT_LOWEST;
    return has_leaf ? rest : chain;
}

/* The first address after a marker is where that mode was interrupted; the rest are returns. */
static void push_chain(StackReader *reader, const Task *task, Cursor chain, CpuMode mode,
                       bool is_return)
{
    while (cursor_left(&chain) && !has_ended(reader)) {
        uint64_t address = cursor_u64(&chain);
        if (address == CONTEXT_DEFERRED || (address == 0 && is_return))
            return;
        if (address >= CONTEXT_LOWEST) {
            mode = mode_of_marker(address);
        } else if (mode == MODE_USER) {
            reader->stack.flags |= STACK_FRAME_POINTERS;
            push_user(reader, task, address, is_return);
        } else {
            push(reader,
                 resolve_location(reader->resolver, task_space(task, mode), address, is_return));
        }
        is_return = address < CONTEXT_LOWEST;
    }
}

/* The part of a chain before its user frames. */
static Cursor kernel_part(Cursor chain, CpuMode mode)
{
    size_t words = 0;
    for (Cursor rest = chain;
         mode != MODE_USER && cursor_left(&rest) && cursor_u64(&rest) != CONTEXT_USER;)
        words++;
    return cursor_take(&chain, words, WORD);
}

/* Each branch is a call that has not returned: from the call instruction to the callee's entry. */
static void push_branches(StackReader *reader, const Task *task, Cursor branches, CpuMode mode)
{
    unsigned count = 0;
    for (; cursor_left(&branches) && !has_ended(reader); count++) {
        uint64_t from = cursor_u64(&branches), to = cursor_u64(&branches);
        cursor_skip(&branches, WORD);
        if (count == 0 && mode != MODE_USER)
            push_user(reader, task, to, false);
        if (from && !has_ended(reader))
            push_user(reader, task, from, false);
    }
    if (count >= LBR_DEPTH)
        reader->stack.flags |= STACK_CUT_SHORT;
}

static FrameRule *find_rule(StackReader *reader, const Location *location)
{
    image_store_lock(reader->code->store);
    uint64_t address;
    Image *image = images_get(reader->code->images, location->module);
    bool found =
        images_address(reader->code->images, location->module, location->position, &address);
    FrameRule *rule = frame_rule_new(found ? image : NULL,
                                     found ? address - !!(location->flags & LOCATION_RETURN) : 0);
    image_store_unlock(reader->code->store);
    return rule;
}

static const FrameRule *rule_at(StackReader *reader, LocationId id)
{
    if (id >= reader->rules->len)
        g_ptr_array_set_size(reader->rules, (int)reader->resolver->profile->locations.count);
    if (!reader->rules->pdata[id])
        reader->rules->pdata[id] =
            find_rule(reader, profile_location(reader->resolver->profile, id));
    return reader->rules->pdata[id];
}

static void save_frame(SavedFrames *saved, LocationId location, const Registers *registers)
{
    if (saved && location && saved->count < MOST_SAVED_FRAMES) {
        saved->frames[saved->count].location = location;
        saved->frames[saved->count++].registers = *registers;
    }
}

/* Without a copy of the stack, the caller still has the registers that its callee has not saved. */
static void save_caller(StackReader *reader, const Task *task, const Sample *sample, StackId id,
                        SavedFrames *saved)
{
    Stack stack = profile_stack(reader->resolver->profile, id);
    LocationId leaf = resolve_location(reader->resolver, task->state.user, sample->ip, false);
    Unwinding unwinding;
    if (!stack.depth || !leaf ||
        !sample_registers(sample, reader->code->machine, &unwinding.registers) ||
        !unwind_begin(&unwinding, sample->stack))
        return;
    if (unwind_step(&unwinding, rule_at(reader, leaf)) == UNWIND_COPY_ENDS)
        save_frame(saved, stack.frames[0], &unwinding.registers);
}

static void push_unwound(StackReader *reader, const Task *task, Unwinding *unwinding, CpuMode mode,
                         SavedFrames *saved)
{
    uint64_t pc = unwinding->registers.pc;
    LocationId location = mode == MODE_USER
                              ? resolve_location(reader->resolver, task->state.user, pc, false)
                              : push_user(reader, task, pc, false);
    while (location && !has_ended(reader)) {
        save_frame(saved, location, &unwinding->registers);
        UnwindStep step = unwind_step(unwinding, rule_at(reader, location));
        if (step == UNWIND_OUTERMOST)
            return;
        if (step == UNWIND_CALLED || step == UNWIND_INTERRUPTED)
            location = push_user(reader, task, unwinding->registers.pc, step == UNWIND_CALLED);
        else
            reader->stack.flags |= step == UNWIND_COPY_ENDS ? STACK_CUT_SHORT : STACK_BROKEN;
    }
    if (!location)
        reader->stack.flags |= STACK_BROKEN;
}

static StackId stack_of_chain(StackReader *reader, const Task *task, const Sample *sample,
                              Cursor chain, uint16_t most_frames)
{
    begin_stack(reader);
    push_chain(reader, task, chain, sample->mode, true);
    /* The kernel's limit counts the leaf too. */
    if (!has_ended(reader) && reader->stack.depth + 1 >= most_frames)
        reader->stack.flags |= STACK_CUT_SHORT;
    return profile_add_stack(reader->resolver->profile, reader->stack);
}

static bool is_same_chain(const CachedChain *a, const CachedChain *b)
{
    return XXH128_isEqual(a->words, b->words) && a->user == b->user && a->kernel == b->kernel &&
           a->mode == b->mode && a->most_frames == b->most_frames;
}

/* The same callers recur, so a 128-bit hash of a chain usually saves looking at its frames. */
static StackId stack_of_chain_cached(StackReader *reader, const Task *task, const Sample *sample,
                                     Cursor chain, uint16_t most_frames)
{
    CachedChain wanted = {XXH3_128bits(chain.at, cursor_left(&chain)), task->state.user,
                          task->state.kernel, sample->mode, most_frames};
    CachedChain *cached =
        &reader->recent_chains[(wanted.words.low64 + wanted.user) % CHAIN_CACHE_SIZE];
    if (!is_same_chain(cached, &wanted)) {
        *cached = wanted;
        cached->stack = stack_of_chain(reader, task, sample, chain, most_frames);
    }
    return cached->stack;
}

static Cursor mended_chain(StackReader *reader, const Task *task, const Sample *sample)
{
    if (reader->code->machine == MACHINE_PPC64)
        return chain_without_stale_links(reader->chain_code, task, sample->chain, reader->mended);
    return sample->is_exact ? chain_at_sample(reader->chain_code, task, sample, reader->mended)
                            : sample->chain;
}

StackId stack_of_sample(StackReader *reader, const Task *task, const Sample *sample,
                        SavedFrames *saved)
{
    Keep kept = reader->resolver->profile->kept;
    Cursor whole = mended_chain(reader, task, sample);
    Cursor chain = without_leaf(chain_kept_part(whole, kept), sample->mode);
    bool has_calls =
        sample->attr->branch_type & BRANCHES_CALL_STACK && cursor_left(&sample->branches);
    Unwinding unwinding;
    bool has_copy = cursor_left(&sample->stack) &&
                    sample_registers(sample, reader->code->machine, &unwinding.registers) &&
                    unwind_begin(&unwinding, sample->stack);
    if (!has_calls && !has_copy) {
        /* What was mended away had counted towards the kernel's limit. */
        int dropped = MAX((int)cursor_left(&sample->chain) - (int)cursor_left(&whole), 0) / WORD;
        uint16_t most_frames = (uint16_t)MAX(sample->attr->most_frames - dropped, 1);
        StackId stack = stack_of_chain_cached(reader, task, sample, chain, most_frames);
        if (saved && sample->attr->type == TYPE_BREAKPOINT)
            save_caller(reader, task, sample, stack, saved);
        return stack;
    }
    begin_stack(reader);
    push_chain(reader, task, kernel_part(chain, sample->mode), sample->mode, true);
    if (has_calls)
        push_branches(reader, task, sample->branches, sample->mode);
    else if (!has_ended(reader))
        push_unwound(reader, task, &unwinding, sample->mode, saved);
    return profile_add_stack(reader->resolver->profile, reader->stack);
}

DeferredStack stack_of_deferred(StackReader *reader, const Task *task, Cursor chain)
{
    DeferredStack deferred;
    begin_stack(reader);
    push_chain(reader, task, chain, MODE_USER, false);
    deferred.whole = profile_add_stack(reader->resolver->profile, reader->stack);
    begin_stack(reader);
    push_chain(reader, task, cursor_ahead(chain, WORD), MODE_USER, true);
    deferred.callers = profile_add_stack(reader->resolver->profile, reader->stack);
    return deferred;
}

StackId stack_joined(StackReader *reader, StackId inner, StackId outer)
{
    Profile *profile = reader->resolver->profile;
    Stack parts[] = {profile_stack(profile, inner), profile_stack(profile, outer)};
    begin_stack(reader);
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
        for (uint32_t i = 0; i < parts[part].depth; i++)
            push(reader, parts[part].frames[i]);
    reader->stack.flags |= outer ? parts[1].flags : STACK_BROKEN;
    return profile_add_stack(profile, reader->stack);
}
