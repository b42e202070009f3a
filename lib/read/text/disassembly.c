#include "read/text/disassembly.h"

#include "base/text.h"
#include "read/text/architecture.h"
#include "read/text/offsets.h"
#include "read/text/wrap.h"

enum {
    MOST_INSPECTED = 400, /* instructions that tell the machine */
    LONGEST_FUNCTION = 1 << 20,
    LONGEST_UNPROVEN_TAIL = 1024, /* bytes of an excerpt past the last that names its function */
};

void disassembly_init(Disassembly *disassembly, Passage *passage)
{
    *disassembly = (Disassembly){
        .passage = passage,
        .functions = g_array_new(FALSE, FALSE, sizeof(ShownFunction)),
        .instructions = g_array_new(FALSE, FALSE, sizeof(ShownInstruction)),
        .source = g_string_new(NULL),
    };
}

void disassembly_clear(Disassembly *disassembly)
{
    g_string_free(disassembly->source, TRUE);
    g_array_unref(disassembly->instructions);
    g_array_unref(disassembly->functions);
}

static ShownFunction *last_function(const Disassembly *disassembly)
{
    return &g_array_index(disassembly->functions, ShownFunction, disassembly->functions->len - 1);
}

static ShownInstruction *instruction_at(const Disassembly *disassembly, guint index)
{
    return &g_array_index(disassembly->instructions, ShownInstruction, index);
}

/* objdump writes an address bare, and perf's own disassemblers with "0x". */
static bool parse_address(Word word, uint64_t *address)
{
    size_t prefix = word.length > 2 && g_str_has_prefix(word.start, "0x") ? 2 : 0;
    return word_hex((Word){word.start + prefix, word.length - prefix}, address);
}

bool split_function_heading(const char *text, uint64_t *address, Word *name, const char **rest)
{
    Word number = word_next(&text);
    text = skip_blanks(text);
    if ((number.length < 8 && !word_has_any(number, "x")) || *text != '<' ||
        !parse_address(number, address))
        return false;
    const char *close = text;
    while ((close = strstr(close + 1, ">:")) && close[2] && !is_blank(close[2]))
        continue;
    if (!close)
        return false;
    *name = word_between(text + 1, close);
    *rest = close + 2;
    return true;
}

bool split_instruction(const char *text, uint64_t *address, const char **rest)
{
    Word label = word_next(&text);
    *rest = skip_blanks(text);
    return word_chop(&label, ":") && word_hex(label, address) &&
           (g_ascii_isalnum(**rest) || **rest == '(' || **rest == '.' || **rest == '{');
}

bool is_surely_instruction(const char *text)
{
    uint64_t address;
    const char *rest;
    return split_instruction(text, &address, &rest) && word_has_any(word_first(text), "0123456789");
}

bool listed_text_continues(const char *row, const char *text, const Line *next)
{
    Word first = word_first(next->text);
    const char *rest;
    uint64_t address;
    if (!first.length || line_is_ellipsis(next) || line_resembles_row(next))
        return false;
    if (!is_surely_instruction(text) || !split_instruction(text, &address, &rest))
        return strchr(row, '\n') || column_of(row, row + strlen(row)) + first.length >= 48;
    Word last = word_last(word_of(rest));
    if (name_is_open(rest) || word_chop(&last, ",") || word_among(last, "# // PTR"))
        return true;
    /* Operands, a symbol or a comment; or a mnemonic after the bytes. */
    return strspn(first.start, "<-=") < 2 &&
           (word_has_any(first, "%$#<[") || word_hex(first, &address) || word_is(first, "//") ||
            (word_has_any(first, ",") && word_has_any(first, "0123456789")) ||
            (last.length == 2 && word_hex(last, &address)));
}

void disassembly_begin_function(Disassembly *disassembly, Word name, uint64_t address)
{
    ShownFunction function = {
        .name = passage_string(disassembly->passage, name),
        .title = disassembly->title,
        .image = disassembly->image,
        .address = address,
        .first = disassembly->instructions->len,
        .end = disassembly->instructions->len,
    };
    g_array_append_val(disassembly->functions, function);
    disassembly->is_open = true;
    disassembly->at_gap = false;
    disassembly->next = name.length ? address : 0;
}

/* Takes the bytes that objdump may show before a mnemonic, and returns how many there are. */
static size_t take_bytes(const char **text)
{
    const char *at = *text;
    size_t size = 0;
    uint64_t value;
    for (Word word; (word = word_first(at)).length == 2 || word.length == 8;) {
        if (!word_hex(word, &value) || (size && word.start - at > 1))
            break;
        size += word.length / 2;
        at = word_end(word);
    }
    at = skip_blanks(at);
    if (g_ascii_isdigit(*at)) /* POWER has the mnemonics ba and bc */
        return 0;
    *text = at;
    return size;
}

static bool follows_gap(const Disassembly *disassembly, uint64_t address)
{
    const ShownFunction *function = last_function(disassembly);
    if (function->first == function->end)
        return !function->name || address != function->address;
    if (disassembly->next)
        return address != disassembly->next;
    uint64_t step = address - instruction_at(disassembly, function->end - 1)->listed.address;
    return disassembly->at_gap || !step || step > LONGEST_INSTRUCTION;
}

static void add_instruction(Disassembly *disassembly, uint64_t address, Word text, size_t size)
{
    Passage *passage = disassembly->passage;
    Location *position = &disassembly->position;
    if (!disassembly->is_open)
        disassembly_begin_function(disassembly, word_of(""), address);
    const char *comment = g_strrstr(text.start, "//");
    if (comment &&
        passage_source_line(passage, word_between(comment + 2, word_end(text)), position))
        text = word_between(text.start, comment);
    const GString *source = disassembly->source;
    ShownInstruction instruction = {
        .listed = {address, passage_text(passage, text), follows_gap(disassembly, address)},
        .source = {position->file ? profile_string(passage->profile, position->file) : NULL,
                   position->line,
                   source->len ? string_pool_keep(passage->profile->strings, source->str) : NULL},
        .has_address = true,
    };
    g_array_append_val(disassembly->instructions, instruction);
    last_function(disassembly)->end++;
    disassembly->next = size ? address + size : 0;
    disassembly->at_gap = false;
    g_string_truncate(disassembly->source, 0);
    if (!disassembly->position_lasts)
        *position = (Location){0};
}

/* A label in the source, such as "bad:", can look like an address. */
static bool is_code(const Disassembly *disassembly, const char *text, uint64_t address)
{
    if (strchr(text, ';') && !strchr(text, '<'))
        return false;
    return word_has_any(word_first(text), "0123456789") ||
           (disassembly->is_open &&
            address - last_function(disassembly)->address < LONGEST_FUNCTION &&
            !strstr(text, "/*"));
}

static bool take_banner(Disassembly *disassembly, const char *text)
{
    Passage *passage = disassembly->passage;
    const char *at = text, *colon = strchr(text, ':');
    if (take_phrase(&at, "Disassembly of section"))
        return true;
    at = colon ? colon + 1 : "";
    if (!take_phrase(&at, "file format"))
        return false;
    disassembly->image = passage_string(passage, word_between(text, colon));
    disassembly->is_open = false;
    passage->profile->origin.architecture = architecture_of_format(at);
    return true;
}

static void add_source(Disassembly *disassembly, const char *text)
{
    Word whole = word_between(text, text + strlen(text));
    GString *source = disassembly->source;
    if (word_first(text).length == whole.length && whole.length) {
        /* objdump -l names the function, and the file and line. */
        if (word_chop(&whole, "():"))
            return;
        if (*whole.start == '/' &&
            passage_source_line(disassembly->passage, whole, &disassembly->position)) {
            disassembly->position_lasts = true;
            return;
        }
    }
    if (source->len)
        g_string_append_c(source, '\n');
    if (whole.length)
        g_string_append(source, passage_text(disassembly->passage, word_of(text)));
}

void disassembly_take_source(Disassembly *disassembly, const char *text)
{
    if (take_banner(disassembly, text))
        g_string_truncate(disassembly->source, 0);
    else
        add_source(disassembly, text);
}

bool disassembly_take(Disassembly *disassembly, const char *text, bool has_figures)
{
    uint64_t address;
    const char *rest;
    if (split_instruction(text, &address, &rest) &&
        (has_figures || is_code(disassembly, text, address))) {
        size_t size = take_bytes(&rest);
        if (*rest)
            add_instruction(disassembly, address, name_unmarked(word_of(rest)), size);
        else if (disassembly->next == address) /* the bytes of a long instruction run on */
            disassembly->next += size;
        return *rest;
    }
    disassembly_take_source(disassembly, text);
    return false;
}

void disassembly_take_code(Disassembly *disassembly, const char *code, const uint64_t *offset,
                           uint64_t back_target)
{
    bool after_gap = disassembly->at_gap || !disassembly->is_open;
    add_instruction(disassembly, offset ? *offset : 0, name_unmarked(word_of(code)), 0);
    ShownInstruction *added = instruction_at(disassembly, disassembly->instructions->len - 1);
    added->listed.after_gap = after_gap;
    added->has_address = offset;
    added->back_target = back_target;
    last_function(disassembly)->has_offsets = true;
}

/* "je 6e865c <name+0x47c>" shows that `name` starts at 6e81e0 and reaches that far. */
static bool split_target(const char *text, Word *name, uint64_t *start, uint64_t *target)
{
    const char *open = strchr(text, '<'), *plus = g_strrstr(text, "+0x");
    uint64_t offset;
    if (!open || !plus || plus < open)
        return false;
    Word digits = word_of(plus + 3);
    *name = word_between(open + 1, plus);
    if (!word_chop(&digits, ">") || !word_hex(digits, &offset) ||
        !parse_address(word_last(word_between(text, open)), target) || offset > *target)
        return false;
    *start = *target - offset;
    return !word_has_any(*name, "@") || memmem(name->start, name->length, "@@", 2);
}

/* An excerpt takes the name of the function that its own branches show it to lie in. */
static void name_excerpt(Disassembly *disassembly, ShownFunction *function)
{
    uint64_t low = UINT64_MAX, high = 0, start, target, reach = 0, found_start = 0;
    Word name, found = {0};
    for (guint i = function->first; i < function->end; i++) {
        low = MIN(low, instruction_at(disassembly, i)->listed.address);
        high = MAX(high, instruction_at(disassembly, i)->listed.address);
    }
    function->address = low;
    for (guint i = function->first; i < function->end; i++) {
        if (!split_target(instruction_at(disassembly, i)->listed.text, &name, &start, &target))
            continue;
        if (start > low && start <= high)
            return;
        if (start <= low && target >= low && target > reach) {
            found = name;
            found_start = start;
            reach = target;
        }
    }
    if (found.length && (high <= reach || high - reach <= LONGEST_UNPROVEN_TAIL)) {
        function->name = passage_string(disassembly->passage, found);
        function->address = found_start;
        instruction_at(disassembly, function->first)->listed.after_gap = low != found_start;
    }
}

typedef struct {
    uint64_t address;
    uint64_t module;
    uint64_t owner; /* the name of the function there, plus one */
} Claim;

static bool claim_addresses(Disassembly *disassembly, const ShownFunction *function,
                            Interner *claims)
{
    bool is_free = true;
    for (guint i = function->first; i < function->end; i++) {
        Claim key = {instruction_at(disassembly, i)->listed.address, function->module};
        Claim *claim = interner_get(claims, &key, offsetof(Claim, owner));
        is_free &= !claim->owner || claim->owner == function->name + UINT64_C(1);
        claim->owner = claim->owner ? claim->owner : function->name + UINT64_C(1);
    }
    return is_free;
}

static void list_function(Disassembly *disassembly, const ShownFunction *function)
{
    Profile *profile = disassembly->passage->profile;
    Snapshot *listing = profile_snapshot(profile, function->module);
    snapshot_add(listing, FACT_FUNCTION,
                 (Fact){function->address, .name = profile_string(profile, function->name)});
    for (guint i = function->first; i < function->end; i++) {
        const ShownInstruction *shown = instruction_at(disassembly, i);
        InstructionText listed = shown->listed;
        snapshot_add(listing, FACT_INSTRUCTION,
                     (Fact){listed.address, 1, .text = listed.text, .number = listed.after_gap});
        if (shown->source.file || shown->source.text)
            snapshot_add(listing, FACT_LINE,
                         (Fact){listed.address, 1, NULL, shown->source.file, shown->source.text,
                                shown->source.line});
    }
}

static Machine tell_machine(const Disassembly *disassembly)
{
    InstructionText texts[MOST_INSPECTED];
    guint count = MIN(disassembly->instructions->len, MOST_INSPECTED);
    for (guint i = 0; i < count; i++)
        texts[i] = (InstructionText){i, instruction_at(disassembly, i)->listed.text, true};
    g_autoptr(Function) function = count ? function_parse(MACHINE_UNKNOWN, texts, count) : NULL;
    return function ? function->machine : MACHINE_UNKNOWN;
}

static StringId name_by_address(Disassembly *disassembly, const ShownFunction *function)
{
    NumberText address = text_hex(function->address);
    return passage_string(disassembly->passage,
                          word_of(function->has_offsets ? "[unnamed]" : address.text));
}

static bool has_estimates(const Disassembly *disassembly, guint first, guint end)
{
    while (first < end && instruction_at(disassembly, first)->has_address)
        first++;
    return first < end;
}

void disassembly_finish(Disassembly *disassembly)
{
    disassembly->machine = tell_machine(disassembly);
    if (has_estimates(disassembly, 0, disassembly->instructions->len))
        passage_diagnose(disassembly->passage, SEVERITY_WARNING,
                         "the listing has offsets only where jumps land; the other addresses are "
                         "estimates");
    Profile *profile = disassembly->passage->profile;
    g_auto(Interner) claims;
    interner_init(&claims, offsetof(Claim, owner), sizeof(Claim));
    for (guint i = 0; i < disassembly->functions->len; i++) {
        ShownFunction *function = &g_array_index(disassembly->functions, ShownFunction, i);
        const char *image = profile_string(profile, function->image);
        function->module = passage_module(disassembly->passage, word_of(image));
        if (!function->module)
            function->module = passage_module(disassembly->passage, word_of(""));
        if (function->first == function->end)
            continue;
        if (function->has_offsets)
            offsets_estimate(instruction_at(disassembly, function->first),
                             function->end - function->first, disassembly->machine);
        if (!function->name)
            name_excerpt(disassembly, function);
        function->name = function->name ? function->name : function->title;
        if (function->name && has_estimates(disassembly, function->first, function->end))
            function->address = 0;
        if (!function->name && disassembly->needs_names)
            function->name = name_by_address(disassembly, function);
        /* Offsets count from zero in each function, and each section of a relocatable file does. */
        if (function->has_offsets || !claim_addresses(disassembly, function, &claims)) {
            Module apart = *profile_module(profile, function->module);
            apart.start = function->name + UINT64_C(1);
            function->module = profile_add_module(profile, &apart);
        }
        list_function(disassembly, function);
    }
}

Location disassembly_location(Disassembly *disassembly, const ShownFunction *function,
                              const ShownInstruction *instruction)
{
    Location location = {.module = function->module, .symbol = function->name};
    if (instruction) {
        location.position = instruction->listed.address;
        location.flags = LOCATION_POSITIONED;
        location.file =
            string_pool_id(disassembly->passage->profile->strings, instruction->source.file);
        location.line = instruction->source.line;
    }
    return location;
}
