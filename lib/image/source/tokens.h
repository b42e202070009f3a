/* C and C++ text as words, numbers and punctuation. */
#pragma once

#include "base/string_pool.h"

#include <stdbool.h>

/* Appends the pool's copies. Comments are left out, and a quoted literal becomes one quote. */
void tokens_append(GPtrArray *tokens, StringPool *strings, const char *text);

/* Empty past the end. */
static inline const char *token_at(const GPtrArray *tokens, guint index)
{
    return index < tokens->len ? tokens->pdata[index] : "";
}

static inline bool token_is(const GPtrArray *tokens, guint index, const char *text)
{
    return g_str_equal(token_at(tokens, index), text);
}

static inline bool token_is_word(const char *token)
{
    return g_ascii_isalpha(*token) || *token == '_';
}

/* The length of the identifier or number at the start of a text. */
size_t word_length(const char *text);
