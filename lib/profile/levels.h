/*
 * How far a memory sample's data came, by the name of its level. A name is the level, "hit" or
 * "miss", and perhaps notes in brackets: "remote cache hit (HITM, same node)". Packs keep only
 * the name, so its words must stay as they are.
 */
#pragma once

#define LEVEL_REMOTE "remote"

/* The notes. */
#define LEVEL_MODIFIED "HITM"
#define LEVEL_PEER "peer"
#define LEVEL_FORWARDED "forwarded"
#define LEVEL_SAME_NODE "same node"
#define LEVEL_OTHER_NODE "other node"
#define LEVEL_OTHER_SOCKET "other socket"
#define LEVEL_OTHER_BOARD "other board"

typedef enum {
    LEVEL_UNKNOWN,
    LEVEL_NEAR,      /* L1, L2 hit */
    LEVEL_FAR,       /* LFB, L3, memory, remote, any miss */
    LEVEL_CONTENDED, /* HITM, or peer snoop, or another core's cache */
} LevelKind;

/* `name` may be NULL or empty. */
LevelKind level_kind(const char *name);
