/*
 * For hotlock-top: one short recording after another, made in a thread of their own. Each is whole
 * in itself, as hotlock-record would make it, so nothing piles up however long that goes on.
 */
#pragma once

#include "../record/request.h"
#include "source.h"

typedef struct Live Live;

/* Starts the command, and the first recording, which lasts `seconds` as the others will. */
Live *live_new(const Request *request, double seconds, GError **error);

/* Starts the thread. Call it once the signals that it must not get are blocked. */
void live_go_on(Live *live);

/* Stops perf and the command, and prints the end of what the command wrote. Accepts NULL. */
void live_free(Live *live);

/* Readable when there is something to take. */
int live_fd(const Live *live);

/* The newest recording since the last call, or NULL. */
Source *live_take(Live *live);

/* Call it whenever live_fd() is readable. Gives once why there will be no more, to be freed. */
char *live_take_ending(Live *live);

/* While it is frozen, nothing is recorded. */
void live_freeze(Live *live, bool is_frozen);

typedef enum { LIVE_RECORDING, LIVE_FROZEN, LIVE_ENDED } LiveState;

LiveState live_state(Live *live);
