#include "fields/casts.h"

#include "code/writers.h"

enum { REACH = 64 }; /* instructions */

typedef struct {
    const Mentions *mentions;
    const Readings *readings;
    int64_t size;
    TypedValue address; /* from the variable that it names, or else from the base register */
} Question;

static bool is_bit_field(const Mention *mention)
{
    return mention->member && mention->member->bits;
}

static bool is_through(const Mention *mention, const char *variable)
{
    return variable && g_strcmp0(mention->variable, variable) == 0;
}

/* Whether the address lies in the bytes that a mention stands for. */
static bool covers(const Mention *mention, TypedValue address)
{
    if (address.offset < INT32_MIN || address.offset > INT32_MAX)
        return false;
    int64_t within = address.offset - mention->offset;
    if (mention->stride)
        within = (within % mention->stride + mention->stride) % mention->stride;
    /* Compilers read as much around a bit field as suits them. */
    int64_t slack = is_bit_field(mention) ? sizeof(uint64_t) - 1 : 0;
    return within >= -slack && within < mention->size &&
           (mention->stride ? address.stride % mention->stride == 0 : !address.stride);
}

static bool has_part(const Path *path, const Part *part)
{
    for (int i = 0; i < path->length; i++)
        if (path->steps[i].part && path->steps[i].part->die.addr == part->die.addr)
            return true;
    return false;
}

static bool fits(const Question *question, const Mention *mention, Cast *cast)
{
    if (!mention->is_cast || !mention->type || !mention->member ||
        !covers(mention, question->address))
        return false;
    cast->mention = *mention;
    cast->pointer = (TypedValue){mention->type, mention->variable, question->address.offset,
                                 question->address.stride, .kind = VALUE_POINTER};
    g_autofree char *spelled = g_strconcat(".", mention->member->name, NULL);
    path_find(access_through(cast->pointer, question->size), spelled, &cast->path);
    return cast->path.fit > FIT_DOUBTFUL && has_part(&cast->path, mention->member);
}

/* A compiler may read part of a number, but seldom more than all of it. */
static bool is_too_small(const Question *question, const Mention *mention)
{
    return mention->size && mention->size < question->size && !is_bit_field(mention);
}

static bool is_inner(const Question *question, guint inner, guint outer)
{
    return inner < outer && inner >= mentions_nth(question->mentions, outer)->first_inner;
}

/* Whether another mention could be at the same distance from the same variable. */
static bool rivals_by_variable(const Question *question, guint chosen, guint other)
{
    const Mention *mention = mentions_nth(question->mentions, other);
    Cast cast;
    if (is_too_small(question, mention))
        return false;
    if (is_through(mention, question->address.name))
        return !mention->member || (is_bit_field(mention) ? fits(question, mention, &cast)
                                                          : covers(mention, question->address));
    /* A pointer that is worked out from the member is no fixed distance from the variable. */
    return !mention->variable && mention->is_cast && !mention->is_address &&
           (question->address.stride || !is_inner(question, chosen, other));
}

/* Whether the address is known to come from other variables than that of a mention. */
static bool is_elsewhere(const Question *question, const Mention *mention)
{
    bool has_name = false;
    for (int i = 0; i < question->readings->count; i++) {
        const char *name = question->readings->pointers[i].name;
        if (is_through(mention, name))
            return false;
        has_name |= name != NULL;
    }
    return has_name && mention->variable;
}

/* Whether another mention could be the access, if nothing is known of its base register. */
static bool rivals_by_elimination(const Question *question, guint chosen, guint other)
{
    const Mention *mention = mentions_nth(question->mentions, other);
    if (mention->is_address || mention->is_array_variable || is_too_small(question, mention))
        return false;
    /* It may give an offset, as in (T *)(base + offsets[i]). */
    if (is_inner(question, other, chosen) &&
        ((mention->size > question->size && !mention->member) || is_elsewhere(question, mention)))
        return false;
    /* A constant in the pointer of a cast moves its displacement to anywhere. */
    bool is_placed = mention->member && (!mention->is_cast || is_inner(question, other, chosen));
    return !is_placed || covers(mention, (TypedValue){.offset = question->address.offset});
}

typedef bool RivalTest(const Question *question, guint chosen, guint other);

static bool has_rival(const Question *question, guint chosen, RivalTest *rivals)
{
    const Mentions *mentions = question->mentions;
    for (guint i = 0; i < mentions_count(mentions); i++)
        if (!mentions_agree(mentions_nth(mentions, i), mentions_nth(mentions, chosen)) &&
            rivals(question, chosen, i))
            return true;
    return false;
}

/* A cast between classes moves the pointer, unless the base class comes first. */
static bool may_move(Type *from, Type *to, int depth)
{
    guint count = 0;
    const Part *parts = type_has_members(from) ? type_parts(to, &count) : NULL, *first = NULL;
    for (guint i = 0; i < count; i++) {
        if (parts[i].is_base && parts[i].offset)
            return true;
        first = parts[i].is_base ? &parts[i] : first;
    }
    return first && (depth == LONGEST_PATH || may_move(from, first->type, depth + 1));
}

/* The address is a known distance from a variable, and the line casts that variable. */
static bool find_by_variable(const Question *question, Cast *cast)
{
    for (guint i = 0; i < mentions_count(question->mentions); i++) {
        const Mention *mention = mentions_nth(question->mentions, i);
        if (is_through(mention, question->address.name) && fits(question, mention, cast))
            return !has_rival(question, i, rivals_by_variable) &&
                   !may_move(question->address.type, mention->type, 0);
    }
    return false;
}

/* The displacement and size are a member's, and nothing else on the line can be meant. */
static bool find_by_elimination(Question question, const MemoryOperand *memory, Cast *cast)
{
    for (guint i = 0; i < mentions_count(question.mentions); i++) {
        const Mention *mention = mentions_nth(question.mentions, i);
        bool is_scaled = memory->index != NO_REGISTER && mention->stride;
        question.address = (TypedValue){.offset = memory->displacement,
                                        .stride = is_scaled ? (int32_t)mention->stride : 0};
        if (!mention->is_address && (mention->size == question.size || is_bit_field(mention)) &&
            fits(&question, mention, cast) && !has_rival(&question, i, rivals_by_elimination))
            return !question.mentions->has_call;
    }
    return false;
}

static bool is_alike(const Instruction *a, const Instruction *b)
{
    return a->memory.displacement == b->memory.displacement && a->memory.size == b->memory.size &&
           a->memory.reads == b->memory.reads && a->memory.writes == b->memory.writes;
}

/*
 * A line can make accesses that it does not spell out, as through a reference or to errno. The
 * copies of one access in an unrolled loop have one column.
 */
static bool has_twin(Image *image, const Trace *trace, uint32_t index)
{
    const Body *body = trace_body(trace);
    const Instruction *own = body_instruction(body, index);
    SourceLine line = image_line_at(image, own->address);
    int column = debug_info_column_at(image_debug_info(image), own->address);
    for (uint32_t i = index - MIN(index, REACH); i < MIN(index + REACH, body->count); i++) {
        const Instruction *other = body_instruction(body, i);
        if (i == index || !is_alike(own, other) || trace_address_kind(trace, i) == VALUE_FRAME)
            continue;
        SourceLine there = image_line_at(image, other->address);
        if (there.line == line.line && g_strcmp0(there.file, line.file) == 0 &&
            (!column || column != debug_info_column_at(image_debug_info(image), other->address)))
            return true;
    }
    return false;
}

/* The address by way of a pointer variable in memory, from which the base was just loaded. */
static void add_loaded_variable(const Trace *trace, uint32_t index, Readings *readings)
{
    const Body *body = trace_body(trace);
    const Function *part = body->parts[index >= body->parts[0]->count];
    const Instruction *access = body_instruction(body, index);
    uint32_t within = access->index;
    g_auto(WriterSearch) search;
    writer_search_init(&search, part, REACH);
    search.stops_at_joins = true;
    writer_search_ask(&search, within, storage_register(access->memory.base));
    LastWrite writer;
    if (access->memory.index != NO_REGISTER || readings->count == MOST_READINGS ||
        !writer_search_next(&search, &writer))
        return;
    const Instruction *load = function_instruction(part, writer.index);
    Readings loaded;
    trace_readings(trace, index - within + writer.index, &loaded);
    const TypedValue *variable = loaded.pointers;
    if (load->effect.kind == EFFECT_LOAD && load->effect.destination == access->memory.base &&
        loaded.count == 1 && variable->is_variable && variable->type->kind == TYPE_POINTER &&
        !variable->offset && !variable->stride)
        readings->pointers[readings->count++] =
            (TypedValue){type_target(variable->type), variable->name, access->memory.displacement,
                         .kind = VALUE_POINTER};
}

/* Sets `is_spoken_for` if the line goes through a variable that holds the address, in vain. */
static bool find_by_any_variable(Question question, Cast *cast, bool *is_spoken_for)
{
    for (int i = 0; i < question.readings->count; i++) {
        TypedValue address = question.address = question.readings->pointers[i];
        if ((!address.is_variable || address.type->kind == TYPE_ARRAY) &&
            find_by_variable(&question, cast))
            return true;
        *is_spoken_for |= !address.stride && mentions_variable(question.mentions, address.name);
    }
    return false;
}

bool cast_find_of_variable(const Readings *readings, int64_t size, const Mentions *mentions,
                           Cast *cast)
{
    return find_by_any_variable((Question){mentions, readings, size}, cast, &(bool){false});
}

bool cast_find(Image *image, const Trace *trace, uint32_t index, const Mentions *mentions,
               Cast *cast)
{
    const Instruction *instruction = body_instruction(trace_body(trace), index);
    Readings readings;
    Question question = {mentions, &readings, access_size(instruction)};
    bool is_spoken_for = false;
    if (mentions_count(mentions) == 0)
        return false;
    trace_readings(trace, index, &readings);
    add_loaded_variable(trace, index, &readings);
    if (find_by_any_variable(question, cast, &is_spoken_for))
        return true;
    ValueKind kind = trace_address_kind(trace, index);
    return !is_spoken_for && (kind == VALUE_NUMBER || kind == VALUE_POINTER) &&
           instruction->memory.base != NO_REGISTER && !instruction->memory.step &&
           !(instruction->traits & TRAIT_THREAD_LOCAL) &&
           find_by_elimination(question, &instruction->memory, cast) &&
           !has_twin(image, trace, index);
}
