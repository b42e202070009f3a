/* A space is the root of a treap whose nodes are copied rather than changed. */
#include "read/perf/processes/spaces.h"

typedef struct {
    Extent extent;
    uint32_t priority;
    SpaceId below;
    SpaceId above;
} Node;

struct Spaces {
    GArray *nodes;
    SpaceId first_private; /* nodes from here on belong to the change under way */
    GRand *dice;           /* unseeded, so that no input can unbalance the tree */
};

typedef struct {
    SpaceId below;
    SpaceId above;
} Halves;

static Node *node(const Spaces *spaces, SpaceId id)
{
    return &g_array_index(spaces->nodes, Node, id);
}

static SpaceId add_node(Spaces *spaces, Node added)
{
    g_array_append_val(spaces->nodes, added);
    return spaces->nodes->len - 1;
}

Spaces *spaces_new(void)
{
    Spaces *spaces = g_new(Spaces, 1);
    *spaces = (Spaces){.nodes = g_array_new(FALSE, FALSE, sizeof(Node)), .dice = g_rand_new()};
    add_node(spaces, (Node){0});
    return spaces;
}

void spaces_free(Spaces *spaces)
{
    if (!spaces)
        return;
    g_array_unref(spaces->nodes);
    g_rand_free(spaces->dice);
    g_free(spaces);
}

static SpaceId with_children(Spaces *spaces, SpaceId id, SpaceId below, SpaceId above)
{
    if (node(spaces, id)->below == below && node(spaces, id)->above == above)
        return id;
    if (id < spaces->first_private)
        id = add_node(spaces, *node(spaces, id));
    node(spaces, id)->below = below;
    node(spaces, id)->above = above;
    return id;
}

/* Into the extents that start below `address`, and the others. */
static Halves split(Spaces *spaces, SpaceId id, uint64_t address)
{
    if (!id)
        return (Halves){0};
    Node root = *node(spaces, id);
    if (root.extent.start < address) {
        Halves halves = split(spaces, root.above, address);
        return (Halves){with_children(spaces, id, root.below, halves.below), halves.above};
    }
    Halves halves = split(spaces, root.below, address);
    return (Halves){halves.below, with_children(spaces, id, halves.above, root.above)};
}

static SpaceId join(Spaces *spaces, SpaceId below, SpaceId above)
{
    if (!below || !above)
        return below ? below : above;
    Node low = *node(spaces, below), high = *node(spaces, above);
    if (low.priority > high.priority)
        return with_children(spaces, below, low.below, join(spaces, low.above, above));
    return with_children(spaces, above, join(spaces, below, high.below), high.above);
}

static SpaceId append(Spaces *spaces, SpaceId space, Extent extent)
{
    if (extent.start >= extent.end)
        return space;
    return join(spaces, space, add_node(spaces, (Node){extent, g_rand_int(spaces->dice)}));
}

/* The extent that holds `address`, or an empty one there. */
static Extent extent_at(const Spaces *spaces, SpaceId space, uint64_t address)
{
    const Extent *floor = spaces_floor(spaces, space, address);
    return floor && address < floor->end ? *floor : (Extent){address, address};
}

SpaceId spaces_map(Spaces *spaces, SpaceId space, Extent extent)
{
    if (extent.start >= extent.end)
        return space;
    spaces->first_private = spaces->nodes->len;
    Extent head = extent_at(spaces, space, extent.start),
           tail = extent_at(spaces, space, extent.end - 1);
    Halves outer = split(spaces, space, head.start);
    SpaceId above = split(spaces, outer.above, extent.end).above;

    head.end = extent.start;
    tail.start = extent.end;
    SpaceId below = append(spaces, append(spaces, append(spaces, outer.below, head), extent), tail);
    return join(spaces, below, above);
}

const Extent *spaces_floor(const Spaces *spaces, SpaceId space, uint64_t address)
{
    const Extent *floor = NULL;
    while (space) {
        const Node *at = node(spaces, space);
        if (at->extent.start <= address)
            floor = &at->extent;
        space = at->extent.start <= address ? at->above : at->below;
    }
    return floor;
}
