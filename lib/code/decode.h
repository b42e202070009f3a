#pragma once

#include "code/templates.h"

/* Texts, which last as long as anything refers to the pool. */
struct TextPool {
    GStringChunk *chunk;
};

TextPool *text_pool_new(void);
void text_pool_release(TextPool *pool);

TextPool *decoder_texts(const Decoder *decoder);

/* Finds an instruction's size, where `left` bytes remain of its function. */
void encoded_measure(Encoded *encoded, uint64_t left);

/* For one that has been measured. Its text goes to the decoder's pool. */
void decoder_decode(Decoder *decoder, const Encoded *encoded, Instruction *instruction);
