#include "code/loop.h"

enum { MOST_VISITS = 128 };

typedef struct {
    uint32_t at;
    uint8_t parent;
    uint8_t length; /* of the way here, in instructions */
} Visit;

static Loop way_to(const Visit *visits, const Visit *last)
{
    Loop loop = {.count = last->length};
    for (uint32_t i = loop.count; i-- > 0; last = &visits[last->parent])
        loop.members[i] = last->at;
    return loop;
}

static bool was_visited(const Visit *visits, size_t count, uint32_t at)
{
    for (size_t i = 0; i < count; i++)
        if (visits[i].at == at)
            return true;
    return false;
}

Loop loop_through(const Function *function, const bool *is_allowed, uint32_t at)
{
    Visit visits[MOST_VISITS] = {{at, 0, 1}};
    for (size_t next = 0, count = 1; next < count; next++) {
        Indexes after = function_successors(function, visits[next].at);
        for (uint32_t i = 0; i < MIN(after.count, MOST_VISITS); i++) {
            uint32_t to = indexes_at(after, i);
            if (to == at)
                return way_to(visits, &visits[next]);
            if ((!is_allowed || is_allowed[to]) && count < MOST_VISITS &&
                visits[next].length < LONGEST_LOOP && !was_visited(visits, count, to))
                visits[count++] = (Visit){to, (uint8_t)next, visits[next].length + 1};
        }
    }
    return (Loop){0};
}
