#include "locks/semaphores.h"

static bool is_reached_first(const Function *function, const SectionEffect *effects,
                             SectionEffect wanted)
{
    g_autofree uint32_t *pending = g_new0(uint32_t, function->count);
    g_autofree bool *is_seen = g_new0(bool, function->count);
    is_seen[0] = true;
    for (uint32_t count = 1; count > 0;) {
        uint32_t at = pending[--count];
        if (effects[at] == wanted)
            return true;
        Indexes next = effects[at] ? (Indexes){0} : function_successors(function, at);
        for (uint32_t i = 0; i < next.count; i++)
            if (!is_seen[indexes_at(next, i)])
                is_seen[pending[count++] = indexes_at(next, i)] = true;
    }
    return false;
}

SemaphoreUse semaphore_use(const Catalogue *catalogue, Image *image, const Function *function,
                           const Values *values, uint32_t at)
{
    Reference semaphore = reference_in_argument(function, values, at, 0);
    g_autofree SectionEffect *effects = g_new0(SectionEffect, function->count);
    bool waits = false, posts = false;
    for (uint32_t i = 0; i < function->count; i++) {
        const Symbol *callee =
            function_flow(function, i) != FLOW_BRANCH ? image_callee(image, function, i) : NULL;
        if (!callee ||
            !references_are_equal(semaphore, reference_in_argument(function, values, i, 0)))
            continue;
        effects[i] = catalogue_section(catalogue, callee->name, -1).effect;
        waits |= effects[i] > SECTION_END;
        posts |= effects[i] == SECTION_END;
    }
    if (!waits || !posts)
        return SEMAPHORE_UNPAIRED;
    return is_reached_first(function, effects, SECTION_END) ? SEMAPHORE_SIGNAL : SEMAPHORE_LOCK;
}
