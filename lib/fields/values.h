/* What is known of the contents of registers and stack slots, and the arithmetic on it. */
#pragma once

#include "fields/path.h"
#include "image/image.h"

typedef enum __attribute__((packed)) {
    VALUE_NUMBER,  /* anything that is not known to be one of the others */
    VALUE_STATIC,  /* a link-time address */
    VALUE_FRAME,   /* relative to the canonical frame address */
    VALUE_POINTER, /* relative to the start of a `type` */
} ValueKind;

/* Its base, plus `offset`, plus an unknown multiple of `stride`. */
typedef struct {
    Type *type;
    const char *name; /* the variable that points to the `type`, or that is it; may be NULL */
    int64_t offset;
    int32_t stride;
    /*
     * An instruction's index plus one, or zero. For a pointer, the load that gave it. Numbers with
     * one origin are multiples of the same unknown, so that 8x - x is known to be 7x.
     */
    uint32_t origin;
    ValueKind kind;
    bool is_variable;  /* `name` is the object itself */
    bool is_contested; /* variables of unrelated types have held it */
} Value;

static const Value UNKNOWN_VALUE = {.stride = 1};

static inline bool value_is_constant(Value value)
{
    return value.kind == VALUE_NUMBER && !value.stride;
}

static inline Reach value_reach(Value pointer, int64_t size)
{
    return (Reach){pointer.type, pointer.offset, ABS(pointer.stride), size, pointer.is_variable};
}

Value value_add(Value a, Value b);
Value value_scale(Value value, int64_t factor);
Value value_mask(Value value, int64_t mask);

/* What is true of both. `old` is kept as it is if it covers `new`. */
Value value_join(Image *image, Value old, Value new);

enum { MOST_SLOTS = 40 };

/* A pointer-sized piece of the frame. */
typedef struct {
    int64_t offset;
    Value value;
} Slot;

typedef struct {
    Value registers[MOST_REGISTERS];
    uint32_t slot_count;
    Slot slots[MOST_SLOTS];
} State;

void state_init(State *state);

/* A copy without the unused slots, to be freed. It can be joined into, but not stored to. */
State *state_keep(const State *state);
void state_copy(State *to, const State *from);

/* Whether `old` changed. */
bool state_join(Image *image, State *old, const State *new);

Value state_load(const State *state, int64_t offset);
void state_store(State *state, int64_t offset, Value value);

/* Forgets the slots that start from `first` up to `end`. */
void state_forget(State *state, int64_t first, int64_t end);
