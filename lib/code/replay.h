/*
 * What an access's address was, or will be next, found by running the instructions around it on
 * symbols. An instruction is given by its index. An Expression is to be freed, and is NULL where
 * the registers do not tell.
 */
#pragma once

#include "code/expression.h"
#include "code/loop.h"

/* The address that `access` has just used, in the registers as they are before `sampled`. */
Expression *replay_last_address(const Function *function, uint32_t access, uint32_t sampled);

/* Likewise the one that it will use after one more turn of its shortest loop. */
Expression *replay_next_address(const Function *function, uint32_t access, uint32_t sampled);

/* Whether the next address of a loop's first member depends on what it loads. It may be empty. */
bool replay_feeds_itself(const Function *function, const Loop *loop);
