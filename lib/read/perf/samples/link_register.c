#include "read/perf/samples/link_register.h"

/* Takes the link register and its slot, and adds those that are callers of the code at `ip`. */
static void add_nearest_callers(ChainCode *code, SpaceId space, uint64_t ip, Cursor *chain,
                                GArray *words)
{
    uint64_t link = chain_take_address(chain), slot = chain_take_address(chain);
    ChainPlace own = chain_place(code, space, ip, false);
    ChainPlace in_link = chain_place(code, space, link, true);
    ChainPlace in_slot = chain_place(code, space, slot, true);
    /* Once a call has returned, the register points into the function itself. */
    if (!in_link.image || (link != slot && are_same_function(in_link.function, own.function))) {
        if (slot)
            chain_add(words, slot);
        return;
    }
    chain_add(words, link);
    /* A function that has a frame and has not saved the register finds anything in the slot. */
    Cursor rest = *chain;
    ChainPlace next = chain_place(code, space, chain_take_address(&rest), true);
    bool is_passed_over = are_same_function(next.callee, in_link.function) &&
                          !are_same_function(in_slot.callee, in_link.function);
    if (in_slot.image && slot != link && !are_same_function(in_slot.function, in_link.function) &&
        !is_passed_over)
        chain_add(words, slot);
}

/* The last frame of the kernel's stack has a zero or a user address, which is no caller. */
static bool is_stray(uint64_t word, bool is_kernel)
{
    return is_kernel && !(word >> 63);
}

Cursor chain_without_stale_links(ChainCode *code, const Task *task, Cursor chain, GArray *words)
{
    bool is_kernel = false;
    g_array_set_size(words, 0);
    while (cursor_left(&chain) >= sizeof(uint64_t)) {
        uint64_t word = cursor_u64(&chain);
        if (!is_stray(word, is_kernel))
            chain_add(words, word);
        if (word != CONTEXT_KERNEL && word != CONTEXT_USER)
            continue;
        is_kernel = word == CONTEXT_KERNEL;
        uint64_t ip = chain_take_address(&chain);
        if (!ip || is_stray(ip, is_kernel))
            continue;
        chain_add(words, ip);
        add_nearest_callers(code, is_kernel ? task->state.kernel : task->state.user, ip, &chain,
                            words);
    }
    return chain_of(words);
}
