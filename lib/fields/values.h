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
    bool is_on_stack;  /* and that is a local variable */
    bool is_contested; /* variables of unrelated types have held it */
} TypedValue;

static const TypedValue UNKNOWN_VALUE = {.stride = 1};

static inline bool value_is_constant(TypedValue value)
{
    return value.kind == VALUE_NUMBER && !value.stride;
}

static inline TypedAccess access_through(TypedValue pointer, int64_t size)
{
    return (TypedAccess){pointer.type, pointer.offset, ABS(pointer.stride), size,
                         pointer.is_variable};
}

uint64_t common_divisor(uint64_t a, uint64_t b);

TypedValue value_add(TypedValue a, TypedValue b);
TypedValue value_scale(TypedValue value, int64_t factor);
TypedValue value_mask(TypedValue value, int64_t mask);

/* What is true of both. `old` is kept as it is if it covers `new`. */
TypedValue value_join(Image *image, TypedValue old, TypedValue new);

enum { MOST_SLOTS = 40 };

/* A pointer-sized piece of the frame. */
typedef struct {
    int64_t offset;
    TypedValue value;
} Slot;

typedef struct {
    TypedValue registers[MOST_REGISTERS];
    uint32_t slot_count;
    Slot slots[MOST_SLOTS];
} State;

void state_init(State *state);

/* A copy without the unused slots, to be freed. It can be joined into, but not stored to. */
State *state_keep(const State *state);
void state_copy(State *to, const State *from);

/* Whether `old` changed. */
bool state_join(Image *image, State *old, const State *new);

TypedValue state_load(const State *state, int64_t offset);
void state_store(State *state, int64_t offset, TypedValue value);

/* Forgets the slots that start from `first` up to `end`. */
void state_forget(State *state, int64_t first, int64_t end);
