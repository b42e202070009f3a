/*
 * A query's stacks as one tree of calls, with the samples at its leaves. Trees of callers and
 * callees, flame graphs, pprof and folded stacks are all read from it. It owns its strings, and
 * so outlasts the profile.
 */
#pragma once

#include "analysis/keys/key.h"

/* Where a frame or a call would be referred to, and there is none. */
#define TREE_NONE UINT32_MAX

/* What makes two frames one. Whatever does not count is left zero in a TreeFrame. */
typedef enum {
    TREE_BY_NAME,     /* `name`, which is the image's for unnamed code, and `kind` */
    TREE_BY_FUNCTION, /* `name`, which is empty for unnamed code, and `image` */
    TREE_BY_ADDRESS,  /* everything; samples are where they are blamed, unless the query is raw */
} TreeDetail;

typedef enum { FRAME_IN_PROGRAM, FRAME_IN_LIBRARY, FRAME_IN_KERNEL } FrameKind;

typedef struct {
    uint64_t address; /* link-time; of a call, one before its return address */
    StringId name;
    FrameKind kind;
    StringId image;
    StringId path;
    StringId build_id;
    StringId file;
    uint32_t line;
    uint32_t inlined_depth; /* how many of its callers are at the same address */
    uint32_t inlined_into;  /* the frame of the nearest of those, if there is any */
    uint32_t padding;
} TreeFrame;

typedef struct {
    uint32_t caller; /* an earlier call */
    uint32_t frame;
} TreeCall;

typedef struct {
    EventId event;
    uint32_t call;
    StringId values[MOST_KEYS];
    Amount amount; /* without a weight */
} TreeLeaf;

typedef struct {
    Event event;  /* without a description */
    Amount total; /* what percentages refer to */
    bool has_leaves;
    bool has_uneven_periods;
} TreeEvent;

typedef struct {
    StringPool *strings;
    Interner frames;
    Interner calls;
    GArray *leaves;             /* in order of event */
    GArray *events;             /* by EventId */
    const Key *keys[MOST_KEYS]; /* those of the query that a stack does not already tell */
    size_t key_count;
    bool is_blamed;
    uint64_t duration; /* of the recording */
} CallTree;

CallTree *call_tree_new(Analysis *analysis, const Query *query, TreeDetail detail, GError **error);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

/* Gives the samples of twin events (events/twins.h) to one of them, under their common name. */
void call_tree_join_twins(CallTree *tree, const Profile *profile);

/* For stacks that come from no one profile: a tree without events, and a way to grow it. */
CallTree *call_tree_new_empty(void);
uint32_t call_tree_add(CallTree *tree, uint32_t caller, const TreeFrame *frame);

static inline const char *tree_text(const CallTree *tree, StringId id)
{
    return string_pool_text(tree->strings, id);
}

static inline const TreeFrame *tree_frame(const CallTree *tree, uint32_t frame)
{
    return interner_item(&tree->frames, frame);
}

static inline const TreeCall *tree_call(const CallTree *tree, uint32_t call)
{
    return interner_item(&tree->calls, call);
}

static inline const TreeLeaf *tree_leaf(const CallTree *tree, size_t index)
{
    return &g_array_index(tree->leaves, TreeLeaf, index);
}

static inline const TreeEvent *tree_event(const CallTree *tree, EventId event)
{
    return &g_array_index(tree->events, TreeEvent, event);
}

static inline bool tree_has_one_event(const CallTree *tree)
{
    guint count = tree->leaves->len;
    return count > 0 && tree_leaf(tree, 0)->event == tree_leaf(tree, count - 1)->event;
}
