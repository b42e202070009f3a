/* A value in terms of the registers that a sample has. */
#pragma once

#include "code/code.h"

enum { MOST_TERMS = 48 };

typedef enum __attribute__((packed)) {
    TERM_REGISTER, /* `number` says which */
    TERM_CONSTANT,
    TERM_LINKED, /* a link-time address */
    TERM_OPERATION,
    TERM_LOW_BITS, /* `number` bits of `left`, extended */
} TermKind;

typedef struct {
    int64_t number;
    uint16_t left, right; /* earlier terms */
    TermKind kind;
    Operator operation;
    uint8_t width; /* of an operation, in bytes */
    bool is_signed;
} Term;

/* Its value is that of its last term. */
typedef struct {
    uint32_t count;
    bool is_partial; /* it lacks a pointer or an index that no register holds any longer */
    Term terms[];
} Expression;

typedef struct {
    const uint64_t *values; /* by register */
    uint64_t known;         /* a bit for each */
    uint64_t bias;          /* what a link-time address lacks */
} ExpressionInputs;

/* False if it needs a register that is unknown. */
bool expression_evaluate(const Expression *expression, ExpressionInputs inputs, uint64_t *value);
