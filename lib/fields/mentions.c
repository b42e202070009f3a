#include "fields/mentions.h"

#include "fields/values.h"
#include "image/backing.h"
#include "image/source/tokens.h"

enum { DEEPEST_EXPRESSION = 200, MOST_MENTIONS = 256, MOST_MEMBERS = 4096 };

typedef struct {
    Type *type; /* NULL if unknown */
    int stars;  /* it is a pointer to the type, so many times over */
    const char *variable;
    guint mention; /* plus one, of which it is the object; or with `is_address`, the address */
    guint first_inner;
    bool is_address, is_cast, is_member;
} Operand;

typedef struct {
    const GPtrArray *tokens;
    guint at;
    int depth;
    bool is_too_much;
    Scope *scope;
    Mentions *mentions;
} Parser;

static Operand parse_unary(Parser *parser);
static Operand parse_until(Parser *parser, const char *closer);

static const char *peek(const Parser *parser)
{
    return token_at(parser->tokens, parser->at);
}

static bool accept(Parser *parser, const char *token)
{
    bool is_next = g_str_equal(peek(parser), token);
    parser->at += is_next;
    return is_next;
}

static bool accept_any(Parser *parser, const char *const *tokens)
{
    bool is_next = g_strv_contains(tokens, peek(parser));
    parser->at += is_next;
    return is_next;
}

#define ACCEPT_ANY(parser, ...) accept_any(parser, (const char *const[]){__VA_ARGS__, NULL})

static Mention *mention_of(const Parser *parser, Operand operand)
{
    return operand.mention && !operand.is_address
               ? &g_array_index(parser->mentions->list, Mention, operand.mention - 1)
               : NULL;
}

static bool is_array(Operand operand)
{
    return operand.type && !operand.stars && operand.type->kind == TYPE_ARRAY;
}

static Operand target_of(Operand pointer)
{
    if (pointer.stars)
        return (Operand){pointer.type, pointer.stars - 1};
    bool has_target = pointer.type && (pointer.type->kind == TYPE_POINTER || is_array(pointer));
    return (Operand){has_target ? type_target(pointer.type) : NULL};
}

static int64_t size_of(Operand operand)
{
    return operand.type && !operand.stars ? operand.type->size : 0;
}

/* An array that is a member, and an address that was just taken, stay within their mention. */
static Operand dereference(Parser *parser, Operand pointer)
{
    GArray *list = parser->mentions->list;
    Operand object = target_of(pointer);
    object.is_cast = pointer.is_cast;
    object.first_inner = pointer.first_inner;
    object.mention = pointer.is_address || is_array(pointer) ? pointer.mention : 0;
    if (!object.mention) {
        Mention mention = {pointer.variable, object.stars ? NULL : object.type,
                           .first_inner = pointer.first_inner, .is_cast = pointer.is_cast,
                           .is_array_variable = is_array(pointer)};
        g_array_append_val(list, mention);
        object.mention = list->len;
        parser->is_too_much |= list->len > MOST_MENTIONS;
    }
    mention_of(parser, object)->size = size_of(object);
    mention_of(parser, object)->is_address = is_array(object);
    return object;
}

/* Looks into base classes and anonymous members too. */
static const Part *find_member(Type *type, const char *name, int64_t *offset, int depth, int *left)
{
    guint count = 0;
    const Part *parts = type_has_members(type) ? type_parts(type, &count) : NULL, *found = NULL;
    for (guint i = count; i-- > 0 && !found && depth < LONGEST_PATH && --*left > 0;) {
        if (!parts[i].name)
            found = find_member(parts[i].type, name, offset, depth + 1, left);
        else if (g_str_equal(parts[i].name, name))
            found = &parts[i];
        *offset += found ? parts[i].offset : 0;
    }
    return found;
}

static Operand parse_member(Parser *parser, Operand object)
{
    int64_t offset = 0;
    const Part *part =
        size_of(object) ? find_member(object.type, peek(parser), &offset, 0, &(int){MOST_MEMBERS})
                        : NULL;
    parser->at += token_is_word(peek(parser));
    Operand member = {part ? part->type : NULL, .mention = object.mention,
                      .first_inner = object.first_inner, .is_cast = object.is_cast,
                      .is_member = true};
    Mention *mention = mention_of(parser, object);
    if (mention) {
        mention->member = part;
        mention->offset += offset;
        mention->size = part ? part->size : 0;
        mention->is_of_member = true;
        mention->is_address = is_array(member);
    }
    return member;
}

static Operand parse_subscript(Parser *parser, Operand array)
{
    guint first = parser->at;
    parse_until(parser, "]");
    Operand element = dereference(parser, array);
    Mention *mention = mention_of(parser, element);
    mention->stride = (int64_t)common_divisor(mention->stride, MAX(size_of(element), 1));
    for (guint i = first; i < parser->at; i++)
        mention->subtracts |= token_is(parser->tokens, i, "-");
    return element;
}

static Operand parse_postfix(Parser *parser, Operand operand)
{
    for (;;) {
        if (accept(parser, "->")) {
            operand = parse_member(parser, dereference(parser, operand));
        } else if (accept(parser, ".")) {
            operand = parse_member(parser, operand);
        } else if (accept(parser, "[")) {
            operand = parse_subscript(parser, operand);
        } else if (accept(parser, "(")) {
            parse_until(parser, ")");
            parser->mentions->has_call |= !operand.is_member;
            operand = (Operand){.first_inner = operand.first_inner};
        } else if (!ACCEPT_ANY(parser, "++", "--")) {
            return operand;
        }
    }
}

static char *take_qualified_name(Parser *parser)
{
    GString *name = g_string_new(accept(parser, "::") ? "::" : "");
    while (token_is_word(peek(parser))) {
        g_string_append(name, token_at(parser->tokens, parser->at++));
        if (!accept(parser, "::"))
            break;
        g_string_append(name, "::");
    }
    return g_string_free(name, FALSE);
}

static void skip_qualifiers(Parser *parser)
{
    while (ACCEPT_ANY(parser, "const", "volatile", "restrict", "__restrict", "__restrict__"))
        ;
}

/* Whether it is surely a type. The built-in ones have no members, so they are left unknown. */
static bool parse_type_name(Parser *parser, Type **type)
{
    bool is_built_in = false;
    while (ACCEPT_ANY(parser, "void", "char", "short", "int", "long", "signed", "unsigned", "float",
                      "double", "bool", "_Bool"))
        is_built_in = true;
    if (is_built_in)
        return true;
    bool is_tag = ACCEPT_ANY(parser, "struct", "union", "class", "enum");
    g_autofree char *name = take_qualified_name(parser);
    return *name && (scope_type(parser->scope, name, is_tag, type) || is_tag);
}

/* Reads a type and its closer, or else nothing. */
static bool parse_type(Parser *parser, const char *closer, Operand *cast)
{
    guint start = parser->at;
    *cast = (Operand){0};
    skip_qualifiers(parser);
    bool is_type = parse_type_name(parser, &cast->type);
    for (skip_qualifiers(parser); accept(parser, "*"); skip_qualifiers(parser))
        cast->stars++;
    if ((is_type || cast->stars) && accept(parser, closer))
        return true;
    parser->at = start;
    return false;
}

static bool is_same_target(Operand a, Operand b)
{
    a = target_of(a);
    b = target_of(b);
    return size_of(a) && size_of(b) && type_equal(a.type, b.type);
}

static Operand converted(Operand operand, Operand cast)
{
    bool stays_within = operand.is_address && is_same_target(operand, cast);
    if (stays_within)
        return operand;
    return (Operand){cast.type, cast.stars, operand.variable, .first_inner = operand.first_inner,
                     .is_cast = true};
}

static Operand parse_named_cast(Parser *parser)
{
    Operand cast = {0};
    if (!accept(parser, "<") || !parse_type(parser, ">", &cast) || !accept(parser, "("))
        return (Operand){.first_inner = parser->mentions->list->len};
    return converted(parse_until(parser, ")"), cast);
}

static Operand address_of(Parser *parser, Operand object)
{
    Mention *mention = mention_of(parser, object);
    if (mention)
        mention->is_address = true;
    return (Operand){object.type,
                     object.stars + 1,
                     .mention = mention ? object.mention : 0,
                     .first_inner = object.first_inner,
                     .is_address = mention,
                     .is_cast = object.is_cast};
}

static void skip_unevaluated(Parser *parser)
{
    guint count = parser->mentions->list->len;
    bool had_call = parser->mentions->has_call;
    if (accept(parser, "("))
        parse_until(parser, ")");
    else
        parse_unary(parser);
    g_array_set_size(parser->mentions->list, count);
    parser->mentions->has_call = had_call;
}

static Operand parse_primary(Parser *parser)
{
    Operand operand = {.first_inner = parser->mentions->list->len};
    if (accept(parser, "("))
        return parse_until(parser, ")");
    if (ACCEPT_ANY(parser, "static_cast", "reinterpret_cast", "const_cast"))
        return parse_named_cast(parser);
    if (ACCEPT_ANY(parser, "sizeof", "typeof", "__typeof__", "decltype", "_Alignof", "alignof",
                   "offsetof", "__builtin_offsetof")) {
        skip_unevaluated(parser);
    } else if (token_is_word(peek(parser))) {
        operand.variable = token_at(parser->tokens, parser->at++);
        operand.type = scope_variable(parser->scope, operand.variable);
    } else if (g_ascii_isdigit(*peek(parser)) || *peek(parser) == '"') {
        parser->at++;
    }
    return operand;
}

static Operand parse_prefixed(Parser *parser)
{
    Operand cast;
    while (ACCEPT_ANY(parser, "++", "--"))
        ;
    if (accept(parser, "*"))
        return dereference(parser, parse_unary(parser));
    if (accept(parser, "&"))
        return address_of(parser, parse_unary(parser));
    if (accept(parser, "(")) {
        if (parse_type(parser, ")", &cast))
            return converted(parse_unary(parser), cast);
        parser->at--;
    }
    return parse_postfix(parser, parse_primary(parser));
}

static Operand parse_unary(Parser *parser)
{
    parser->is_too_much |= parser->depth == DEEPEST_EXPRESSION;
    if (parser->is_too_much) {
        parser->at = parser->tokens->len;
        return (Operand){0};
    }
    parser->depth++;
    Operand operand = parse_prefixed(parser);
    parser->depth--;
    return operand;
}

/* After these a star is a dereference, and a parenthesis no call. */
static bool skip_keyword(Parser *parser)
{
    if (!ACCEPT_ANY(parser, "if", "while", "for", "switch", "__builtin_expect"))
        return ACCEPT_ANY(parser, "return", "else", "do", "case", "constexpr");
    if (token_is(parser->tokens, parser->at, "(")) {
        guint rest = parser->at;
        parser->depth++;
        parser->at = parser->depth < DEEPEST_EXPRESSION ? rest + 1 : parser->tokens->len;
        parse_until(parser, ")");
        parser->depth--;
    }
    return true;
}

/* The value is known after the last comma, if that is one operand or a pointer plus numbers. */
static Operand parse_until(Parser *parser, const char *closer)
{
    Operand unknown = {.first_inner = parser->mentions->list->len}, value = unknown;
    bool is_first = true;
    while (parser->at < parser->tokens->len && !accept(parser, closer)) {
        if (skip_keyword(parser))
            continue;
        guint start = parser->at;
        Operand operand = parse_unary(parser);
        value = is_first ? operand : value;
        is_first = accept(parser, ",");
        if (is_first || g_str_equal(peek(parser), closer))
            continue;
        if (ACCEPT_ANY(parser, "+", "-", "*")) {
            value = (Operand){value.type, value.stars, .first_inner = unknown.first_inner,
                              .is_cast = value.is_cast};
        } else {
            value = unknown;
            parser->at += parser->at == start || token_is(parser->tokens, parser->at, "&");
        }
    }
    return value;
}

Mentions mentions_in(Scope *scope, const GPtrArray *tokens)
{
    if (!tokens)
        return (Mentions){0};
    Mentions mentions = {g_array_new(FALSE, FALSE, sizeof(Mention))};
    Parser parser = {tokens, .scope = scope, .mentions = &mentions};
    parse_until(&parser, "");
    if (parser.is_too_much)
        mentions_clear(&mentions);
    return mentions;
}

Mentions mentions_at(Catalog *catalog, Image *image, uint64_t address)
{
    SourceLine line = image_line_at(image, address);
    g_autoptr(GPtrArray) tokens =
        expander_take(image_expander(image), address, &line, image->diagnostics);
    /* gcc may give the load of a result to the function's closing brace. */
    if (tokens && tokens->len == 1 && token_is(tokens, 0, "}")) {
        g_ptr_array_unref(tokens);
        line = debug_info_statement_at(image_debug_info(image), address);
        tokens = expander_take(image_expander(image), address, &line, image->diagnostics);
    }
    g_auto(Scope) scope;
    scope_init(&scope, catalog, image, address);
    return mentions_in(&scope, tokens);
}

bool mentions_agree(const Mention *a, const Mention *b)
{
    return a->member && b->member && a->member->die.addr == b->member->die.addr && a->type &&
           b->type && type_equal(a->type, b->type) && a->offset == b->offset;
}

bool mentions_variable(const Mentions *mentions, const char *variable)
{
    for (guint i = 0; variable && i < mentions_count(mentions); i++)
        if (g_strcmp0(mentions_nth(mentions, i)->variable, variable) == 0)
            return true;
    return false;
}

void mentions_clear(Mentions *mentions)
{
    g_clear_pointer(&mentions->list, g_array_unref);
}
