#include "fields/claims.h"

#include "fields/path.h"

#include <dwarf.h>

enum {
    DEEPEST_SCOPE = 128,
    MOST_AT_ONCE = 192,
    MOST_SCOPE_RANGES = 64,
    WORK_PER_INSTRUCTION = 512, /* DIEs can share their lists, so the file's size is no bound */
};

/* Scopes are numbered in preorder, so those within one follow it. */
typedef struct {
    uint32_t last_within;
    uint32_t inlining;
} Scope;

typedef struct {
    uint32_t first, count;
} Span;

/* Claims, and those in force at each instruction. Neighbours share a list until it changes. */
typedef struct {
    GArray *claims;
    GPtrArray *lists;
    Span *spans;
} Timeline;

struct Claims {
    GArray *scopes;
    uint32_t *innermost; /* for each instruction */
    Timeline pointers;
    Timeline memory;
};

typedef struct {
    Claims *claims;
    Types *types;
    const Body *body;
    Claim frame_base; /* only its register and offset */
    int64_t work_left;
} Reader;

static bool register_named(const Dwarf_Op *op, Claim *claim)
{
    bool is_short = op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31;
    claim->reg = is_short ? (Register)(op->atom - DW_OP_reg0) : NO_REGISTER;
    claim->offset = 0;
    return is_short;
}

static bool register_based(const Reader *reader, const Dwarf_Op *op, Claim *claim)
{
    claim->offset = (int32_t)op->number;
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        claim->reg = (Register)(op->atom - DW_OP_breg0);
        return true;
    }
    claim->reg = reader->frame_base.reg;
    claim->offset += reader->frame_base.offset;
    return op->atom == DW_OP_fbreg && claim->reg != NO_REGISTER;
}

static void read_frame_base(Reader *reader, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    Claim base = reader->frame_base = (Claim){.reg = NO_REGISTER};
    if (dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &attribute), &ops, &count) != 0 ||
        count != 1)
        return;
    if (ops->atom == DW_OP_call_frame_cfa)
        reader->frame_base.reg = FRAME_ADDRESS;
    else if (register_named(ops, &base) || register_based(reader, ops, &base))
        reader->frame_base = base;
}

/* The pointer at `offset` in a variable: itself, or a member of a struct that is in registers. */
static Type *pointer_within(const Reader *reader, Claim *claim, int64_t offset)
{
    if (!type_has_members(claim->type))
        return claim->type->kind == TYPE_POINTER && !offset ? claim->type : NULL;
    Path path;
    int size = machine_facts(reader->body->parts[0]->machine)->pointer_size;
    path_find((TypedAccess){claim->type, offset, .size = size, .is_single = true}, NULL, &path);
    claim->name = NULL;
    return path.fit == FIT_EXACT && path.leaf->kind == TYPE_POINTER ? path.leaf : NULL;
}

static void add_piece(Reader *reader, Claim claim, const Dwarf_Op *ops, size_t count,
                      int64_t offset, bool is_whole)
{
    if (count == 1 && is_whole && register_based(reader, ops, &claim)) {
        g_array_append_val(reader->claims->memory.claims, claim);
        return;
    }
    bool is_value = (count == 1 && register_named(ops, &claim)) ||
                    (count == 2 && ops[1].atom == DW_OP_stack_value && ops->atom != DW_OP_fbreg &&
                     register_based(reader, ops, &claim));
    if (!is_value || claim.reg >= machine_facts(reader->body->parts[0]->machine)->register_count)
        return;
    Type *pointer = pointer_within(reader, &claim, offset);
    if (!pointer)
        return;
    claim.type = type_target(pointer);
    g_array_append_val(reader->claims->pointers.claims, claim);
}

static void add_location(Reader *reader, Claim claim, const Dwarf_Op *ops, size_t count)
{
    size_t start = 0;
    int64_t offset = 0;
    reader->work_left -= 1 + (int64_t)count;
    for (size_t i = 0; i < count; i++) {
        if (ops[i].atom == DW_OP_bit_piece)
            return;
        if (ops[i].atom != DW_OP_piece)
            continue;
        add_piece(reader, claim, ops + start, i - start, offset, false);
        offset += (uint16_t)ops[i].number;
        start = i + 1;
    }
    if (start == 0)
        add_piece(reader, claim, ops, count, 0, true);
}

/*
 * An empty range holds between two statements. At a jump's target it holds for only one of the
 * ways in, and so is not used.
 */
static bool place_claim(const Body *body, uint64_t start, uint64_t end, Claim *claim)
{
    claim->first = body_index_from(body, start);
    claim->end = body_index_from(body, end);
    if (start != end || claim->first == body->count)
        return claim->first < claim->end;
    bool is_second = claim->first >= body->parts[0]->count;
    const Function *part = body->parts[is_second];
    const Instruction *instruction = body_instruction(body, claim->end++);
    uint32_t index = instruction->index;
    Indexes before = function_predecessors(part, index);
    return instruction->address == start &&
           (claim->first == body->entry ||
            (before.count == 1 && indexes_at(before, 0) + 1 == index));
}

static void add_fixed_location(Reader *reader, Claim claim, Dwarf_Die *scope, const Dwarf_Op *ops,
                               size_t count)
{
    Dwarf_Addr base, start, end;
    claim.is_fixed = true;
    ptrdiff_t at = 0;
    for (int i = 0;
         i < MOST_SCOPE_RANGES && (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0; i++)
        if (start < end && place_claim(reader->body, start, end, &claim))
            add_location(reader, claim, ops, count);
}

static void read_variable(Reader *reader, Dwarf_Die *variable, Dwarf_Die *scope, uint32_t number)
{
    Dwarf_Attribute location;
    if (!dwarf_attr(variable, DW_AT_location, &location))
        return;
    Claim claim = {
        .scope = number, .type = type_of(reader->types, variable), .name = die_name(variable)};
    if (claim.type->kind == TYPE_OPAQUE || claim.type->kind == TYPE_SCALAR)
        return;
    Dwarf_Addr base, start, end;
    Dwarf_Op *ops;
    size_t count;
    for (ptrdiff_t at = 0;
         reader->work_left-- > 0 &&
         (at = dwarf_getlocations(&location, at, &base, &start, &end, &ops, &count)) > 0;) {
        if (start == 0 && end == (Dwarf_Addr)-1)
            add_fixed_location(reader, claim, scope, ops, count);
        else if (place_claim(reader->body, start, end, &claim))
            add_location(reader, claim, ops, count);
    }
}

static void mark_scope(Reader *reader, Dwarf_Die *scope, uint32_t number)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0;
         reader->work_left-- > 0 && (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0;) {
        uint32_t stop = body_index_from(reader->body, end);
        for (uint32_t i = body_index_from(reader->body, start); i < stop; i++, reader->work_left--)
            reader->claims->innermost[i] = number;
    }
}

static void read_scope(Reader *reader, Dwarf_Die *scope, uint32_t inlining, int depth)
{
    GArray *scopes = reader->claims->scopes;
    uint32_t number = scopes->len;
    g_array_append_vals(scopes, &(Scope){.inlining = inlining}, 1);
    mark_scope(reader, scope, number);
    FOR_EACH_CHILD(child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            read_variable(reader, &child, scope, number);
        else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
                 depth < DEEPEST_SCOPE)
            read_scope(reader, &child, inlining + (tag == DW_TAG_inlined_subroutine), depth + 1);
    }
    g_array_index(scopes, Scope, number).last_within = scopes->len - 1;
}

static bool fits_general_register(const Reader *reader, Type *type)
{
    Dwarf_Attribute attribute;
    Dwarf_Word encoding = DW_ATE_signed;
    if (type->kind != TYPE_SCALAR)
        return type->kind == TYPE_POINTER;
    dwarf_formudata(dwarf_attr(&type->die, DW_AT_encoding, &attribute), &encoding);
    return encoding != DW_ATE_float && encoding != DW_ATE_complex_float &&
           type->size <= machine_facts(reader->body->parts[0]->machine)->pointer_size;
}

/*
 * clang may not say where a parameter is until it is first changed, but the calling convention
 * does, for a function that is no clone and has lost no parameter.
 */
static void read_arguments(Reader *reader, Dwarf_Die *function)
{
    const MachineFacts *facts = machine_facts(reader->body->parts[0]->machine);
    if (!die_attribute(function, DW_AT_external, &(Dwarf_Attribute){0}) ||
        dwarf_hasattr(function, DW_AT_abstract_origin) ||
        dwarf_hasattr(function, DW_AT_calling_convention) ||
        type_has_members(type_of(reader->types, function)))
        return;
    int count = 0;
    FOR_EACH_CHILD(child, function) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        Claim claim = {reader->body->entry, reader->body->entry + 1,
                       .type = type_of(reader->types, &child), .name = die_name(&child)};
        if (count == facts->argument_count || !fits_general_register(reader, claim.type) ||
            !dwarf_hasattr(&child, DW_AT_location))
            return;
        add_location(reader, claim, &(Dwarf_Op){DW_OP_reg0 + facts->arguments[count++]}, 1);
    }
}

static int compare_starts(const void *left, const void *right)
{
    const Claim *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static bool drop_ended(const Claim **live, uint32_t *count, uint32_t index)
{
    uint32_t kept = 0, before = *count;
    for (uint32_t i = 0; i < before; i++)
        if (live[i]->end > index)
            live[kept++] = live[i];
    *count = kept;
    return kept != before;
}

static void insert_by_scope(const Claim **live, uint32_t *count, const Claim *claim)
{
    if (*count == MOST_AT_ONCE)
        return;
    uint32_t at = (*count)++;
    for (; at > 0 && live[at - 1]->scope > claim->scope; at--)
        live[at] = live[at - 1];
    live[at] = claim;
}

static void timeline_finish(Timeline *timeline, uint32_t length)
{
    const Claim *live[MOST_AT_ONCE];
    Span span = {0};
    g_array_sort(timeline->claims, compare_starts);
    const Claim *claims = (const Claim *)timeline->claims->data;
    for (uint32_t index = 0, next = 0; index < length; index++) {
        bool has_changed = drop_ended(live, &span.count, index);
        for (; next < timeline->claims->len && claims[next].first == index; has_changed = true)
            insert_by_scope(live, &span.count, &claims[next++]);
        if (has_changed) {
            span.first = timeline->lists->len;
            for (uint32_t i = 0; i < span.count; i++)
                g_ptr_array_add(timeline->lists, (Claim *)live[i]);
        }
        timeline->spans[index] = span;
    }
}

static Timeline timeline_new(uint32_t length)
{
    return (Timeline){g_array_new(FALSE, FALSE, sizeof(Claim)), g_ptr_array_sized_new(1),
                      g_new(Span, length)};
}

static void timeline_clear(Timeline *timeline)
{
    g_array_unref(timeline->claims);
    g_ptr_array_unref(timeline->lists);
    g_free(timeline->spans);
}

Claims *claims_new(Types *types, const Body *body, Dwarf_Die *function)
{
    Claims *claims = g_new(Claims, 1);
    *claims = (Claims){g_array_new(FALSE, FALSE, sizeof(Scope)), g_new0(uint32_t, body->count),
                       timeline_new(body->count), timeline_new(body->count)};
    Reader reader = {claims, types, body,
                     .work_left = (int64_t)WORK_PER_INSTRUCTION * (body->count + 16)};
    read_frame_base(&reader, function);
    read_arguments(&reader, function);
    read_scope(&reader, function, 0, 0);
    timeline_finish(&claims->pointers, body->count);
    timeline_finish(&claims->memory, body->count);
    return claims;
}

void claims_free(Claims *claims)
{
    timeline_clear(&claims->memory);
    timeline_clear(&claims->pointers);
    g_free(claims->innermost);
    g_array_unref(claims->scopes);
    g_free(claims);
}

static ClaimList list_at(const Timeline *timeline, uint32_t index)
{
    Span span = timeline->spans[index];
    return (ClaimList){(const Claim *const *)timeline->lists->pdata + span.first, span.count};
}

ClaimList claims_of_pointers(const Claims *claims, uint32_t index)
{
    return list_at(&claims->pointers, index);
}

ClaimList claims_of_memory(const Claims *claims, uint32_t index)
{
    return list_at(&claims->memory, index);
}

unsigned claim_rank(const Claims *claims, const Claim *claim, uint32_t index)
{
    const Scope *scope = &g_array_index(claims->scopes, Scope, claim->scope);
    uint32_t innermost = claims->innermost[index];
    return innermost >= claim->scope && innermost <= scope->last_within ? 1 + scope->inlining : 0;
}

bool claim_is_visible(const Claims *claims, const Claim *claim, uint32_t index)
{
    const Scope *innermost = &g_array_index(claims->scopes, Scope, claims->innermost[index]);
    return claim_rank(claims, claim, index) == 1 + innermost->inlining;
}
