#include "fields/values.h"

#include <string.h>

/* A larger factor or term belongs to a hash, and says nothing of the index that is made from it. */
enum { LARGEST_STEP = 1 << 24 };

uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A multiple of a stride is one of its divisors too, so a huge stride becomes a power of two. */
static int32_t fitted_stride(int64_t stride)
{
    if (stride > -INT32_MAX && stride < INT32_MAX)
        return (int32_t)stride;
    return 1 << MIN(__builtin_ctzll((uint64_t)stride), 30);
}

static int32_t common_stride(TypedValue a, TypedValue b)
{
    return (int32_t)common_divisor((uint64_t)ABS(a.stride), (uint64_t)ABS(b.stride));
}

TypedValue value_add(TypedValue a, TypedValue b)
{
    if (b.kind != VALUE_NUMBER)
        return a.kind == VALUE_NUMBER ? value_add(b, a) : UNKNOWN_VALUE;
    TypedValue sum = a;
    sum.offset = (int64_t)((uint64_t)a.offset + (uint64_t)b.offset);
    if (sum.kind == VALUE_NUMBER && common_stride(a, b) == 1 &&
        (sum.offset > LARGEST_STEP || sum.offset < -LARGEST_STEP))
        return UNKNOWN_VALUE;
    if (!b.stride)
        return sum;
    if (a.kind != VALUE_NUMBER) {
        sum.stride = common_stride(a, b);
    } else if (!a.stride || (a.origin && a.origin == b.origin)) {
        int64_t stride = (int64_t)a.stride + b.stride;
        sum.stride = fitted_stride(stride);
        sum.origin = sum.stride == stride && stride ? b.origin : 0;
    } else {
        sum.stride = common_stride(a, b);
        sum.origin = 0;
        /* A remainder is as small as an index, whatever was added to the dividend. */
        if (sum.stride == 1 && b.stride < -1)
            sum.offset = 0;
    }
    return sum;
}

TypedValue value_scale(TypedValue value, int64_t factor)
{
    if (factor == 1)
        return value;
    if (value.kind != VALUE_NUMBER)
        value = UNKNOWN_VALUE;
    if (value.stride && (factor > LARGEST_STEP || factor < -LARGEST_STEP))
        return UNKNOWN_VALUE;
    int64_t stride = value.stride * factor;
    value.offset = (int64_t)((uint64_t)value.offset * (uint64_t)factor);
    value.stride = fitted_stride(stride);
    value.origin = value.stride == stride ? value.origin : 0;
    return value;
}

TypedValue value_mask(TypedValue value, int64_t mask)
{
    if (value_is_constant(value) || !mask)
        return (TypedValue){.offset = value.offset & mask};
    /* An aligned stack is at an unknown distance, so put it where it can overlap nothing. */
    if (value.kind == VALUE_FRAME && !value.stride && (int32_t)mask < 0)
        return (TypedValue){.kind = VALUE_FRAME, .offset = INT32_MIN};
    /* Rounding a length does not make it an index. Picking out bits may. */
    bool is_rounding = (int32_t)mask < 0 && (int32_t)mask >= -16;
    return (TypedValue){.stride = is_rounding ? 1 : 1 << MIN(__builtin_ctzll((uint64_t)mask), 30)};
}

static TypedValue join_offsets(TypedValue old, TypedValue new)
{
    TypedValue joined = old;
    uint64_t distance =
        (uint64_t)MAX(old.offset, new.offset) - (uint64_t)MIN(old.offset, new.offset);
    uint64_t stride = common_divisor((uint64_t)common_stride(old, new), distance);
    joined.stride = fitted_stride((int64_t)stride);
    if (joined.stride != ABS(old.stride))
        joined.offset = !old.stride && new.stride ? new.offset : MIN(old.offset, new.offset);
    if (old.origin != new.origin || old.kind == VALUE_NUMBER)
        joined.origin = 0;
    if (old.name != new.name || old.is_variable != new.is_variable) {
        joined.name = NULL;
        joined.is_variable = false;
    }
    joined.is_contested |= new.is_contested;
    return joined;
}

/* A pointer to a member and a pointer to that member's type have that type in common. */
static TypedValue join_types(TypedValue old, TypedValue new)
{
    TypedValue inner = {.kind = VALUE_POINTER,
                        .is_contested = old.is_contested || new.is_contested};
    if (!old.offset && !old.stride && access_starts_type(access_through(new, 0), old.type))
        inner.type = old.type;
    else if (!new.offset && !new.stride && access_starts_type(access_through(old, 0), new.type))
        inner.type = new.type;
    return inner.type ? inner : UNKNOWN_VALUE;
}

static bool value_equal(TypedValue a, TypedValue b)
{
    return a.kind == b.kind && a.type == b.type && a.offset == b.offset && a.stride == b.stride &&
           a.origin == b.origin && a.name == b.name && a.is_variable == b.is_variable &&
           a.is_contested == b.is_contested;
}

static bool is_null(TypedValue value)
{
    return value_is_constant(value) && !value.offset;
}

static bool share_variable(Image *image, TypedValue a, TypedValue b)
{
    const Symbol *variable = image_variable_at(image, (uint64_t)a.offset);
    return a.offset == b.offset ||
           (variable && variable == image_variable_at(image, (uint64_t)b.offset));
}

TypedValue value_join(Image *image, TypedValue old, TypedValue new)
{
    if (value_equal(old, new) || (old.kind == VALUE_POINTER && is_null(new)))
        return old;
    if (old.kind != new.kind)
        return is_null(old) && new.kind == VALUE_POINTER ? new : UNKNOWN_VALUE;
    if (old.kind == VALUE_POINTER && !type_equal(old.type, new.type))
        return join_types(old, new);
    if ((old.kind == VALUE_FRAME && old.offset != new.offset) ||
        (old.kind == VALUE_STATIC && !share_variable(image, old, new)))
        return UNKNOWN_VALUE;
    return join_offsets(old, new);
}

void state_init(State *state)
{
    for (int reg = 0; reg < MOST_REGISTERS; reg++)
        state->registers[reg] = UNKNOWN_VALUE;
    state->slot_count = 0;
}

static size_t used_size(const State *state)
{
    return offsetof(State, slots) + state->slot_count * sizeof(Slot);
}

State *state_keep(const State *state)
{
    return g_memdup2(state, used_size(state));
}

void state_copy(State *to, const State *from)
{
    memcpy(to, from, used_size(from));
}

static bool join_into(Image *image, TypedValue *old, TypedValue new)
{
    if (value_equal(*old, new))
        return false;
    TypedValue before = *old;
    *old = value_join(image, before, new);
    return !value_equal(before, *old);
}

bool state_join(Image *image, State *old, const State *new)
{
    bool has_changed = false;
    for (int reg = 0; reg < MOST_REGISTERS; reg++)
        has_changed |= join_into(image, &old->registers[reg], new->registers[reg]);
    for (Slot *slot = old->slots; slot < old->slots + old->slot_count; slot++)
        has_changed |= join_into(image, &slot->value, state_load(new, slot->offset));
    return has_changed;
}

TypedValue state_load(const State *state, int64_t offset)
{
    for (uint32_t i = 0; i < state->slot_count; i++)
        if (state->slots[i].offset == offset)
            return state->slots[i].value;
    return UNKNOWN_VALUE;
}

static bool says_nothing(TypedValue value)
{
    return value.kind == VALUE_NUMBER && ABS(value.stride) == 1;
}

void state_forget(State *state, int64_t first, int64_t end)
{
    uint32_t kept = 0;
    for (const Slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if ((slot->offset < first || slot->offset >= end) && !says_nothing(slot->value))
            state->slots[kept++] = *slot;
    state->slot_count = kept;
}

void state_store(State *state, int64_t offset, TypedValue value)
{
    if (!says_nothing(value) && state->slot_count < MOST_SLOTS)
        state->slots[state->slot_count++] = (Slot){offset, value};
}
