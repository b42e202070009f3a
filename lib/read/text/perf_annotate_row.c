#include "read/text/perf_annotate_row.h"

#include "read/text/disassembly.h"

enum { FIGURE_WIDTH = 8 };

const char *after_line_number(const char *text)
{
    uint64_t number;
    Word word = word_first(text);
    return word.length < 8 && word_count(word, &number) ? word_end(word) : text;
}

static size_t separator_length(const char *text, AnnotateLayout layout)
{
    if (layout == LAYOUT_STDIO)
        return *text == ':' && (!text[1] || is_blank(text[1]));
    return g_str_has_prefix(text, "│") ? strlen("│") : *text == '|';
}

/* Returns what follows the figures, or the word that stands in their place. */
static const char *take_figures(const char *at, AnnotateLayout layout, AnnotateRow *row)
{
    at = skip_blanks(at);
    Word word = {at, strcspn(at, " \t\n|│")};
    if (layout != LAYOUT_STDIO && word_among(word, "Percent Samples Period")) {
        row->unit = word;
        return skip_blanks(word_end(word));
    }
    for (; row->count < MOST_GROUPED && g_ascii_isdigit(*at); row->count++) {
        word = (Word){at, strcspn(at, " \t\n|│")};
        if (!word_decimal(word, &row->figures[row->count]))
            break;
        at = skip_blanks(word_end(word));
    }
    return at;
}

static bool is_register(Word word)
{
    uint64_t number;
    return (word.length > 3 && g_str_has_prefix(word.start + 1, "mm") &&
            g_ascii_isdigit(word.start[3])) ||
           word_among(word, "sp xzr wzr PTR rax rbx rcx rdx rsi rdi rbp rsp eax ebx ecx edx esi "
                            "edi ebp esp") ||
           (word.length > 1 && word.length < 4 && strchr("xwrvq", *word.start) &&
            word_count((Word){word.start + 1, word.length - 1}, &number));
}

static bool has_register(const char *at, const char *end)
{
    while (at < end) {
        Word word = {at, 0};
        while (g_ascii_isalnum(at[word.length]) || at[word.length] == '_')
            word.length++;
        if (word.length && (at[-1] == '%' || at[-1] == '$' || is_register(word)))
            return true;
        at += word.length + 1;
    }
    return false;
}

/* Whether an instruction without a register can look like this. */
static bool is_bare_instruction(Word mnemonic, Word operands)
{
    static const char names[] =
        "nop pause lock ret retq leave leaveq cltq cltd cqto cwtl lfence mfence sfence rdtsc "
        "rdtscp cpuid syscall endbr64 vzeroupper int3 ud2 hlt cli sti isb dmb dsb yield wfe wfi "
        "sev sevl bti paciasp autiasp sync isync lwsync hwsync blr bctr bctrl call callq jmp jmpq "
        "bl b";
    uint64_t target;
    return word_among(mnemonic, names) ||
           (strchr("jb", *mnemonic.start) && word_hex(operands, &target));
}

/* The browser gives most instructions no address, so only their text tells them from source. */
static void find_code(const char *at, bool has_arrow, AnnotateRow *row)
{
    Word mnemonic = {at, strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789.+-")};
    const char *rest = word_end(mnemonic), *end = rest + strcspn(rest, "/<\"=");
    if (!g_ascii_islower(*at) || (*rest && !is_blank(*rest)) || strchr(rest, ';'))
        return;
    Word operands = word_between(rest, end);
    bool is_code = *end != '"' && *end != '=' &&
                   (has_register(rest, end) || is_bare_instruction(mnemonic, operands));
    row->is_sure = has_arrow || (is_code && word_has_any(operands, "%,"));
    row->code = is_code || has_arrow ? at : NULL;
}

/* Before an instruction may stand a count of jumps, an offset, an arrow and the line of a jump. */
static void split_browser_text(AnnotateRow *row)
{
    const char *at = skip_blanks(after_line_number(row->text));
    Word offset = {at, strspn(at, "0123456789abcdef")};
    row->has_address = at[offset.length] == ':' && word_hex(offset, &row->address);
    const char *drawing = at = row->has_address ? word_end(offset) + 1 : at;
    while (*at && ((unsigned char)*at >= 0x80 || is_blank(*at) || strchr("|+->^", *at)))
        at++;
    g_autofree char *drawn = g_strndup(drawing, at - drawing);
    bool goes_up = strstr(drawn, "↑") || strstr(drawn, "└──");
    find_code(at, goes_up || strstr(drawn, "↓") || strstr(drawn, "→") || strstr(drawn, "←"), row);
    if (!row->code && g_ascii_islower(*at) && !strchr(at, ';') &&
        (row->has_address || (row->count && at - row->text > 1)))
        row->code = at;
    if (goes_up)
        word_hex(word_last(word_of(at)), &row->back_target);
    if (!row->code && !row->has_address && strstr(drawn, "│"))
        row->text = strstr(drawing, "│") + strlen("│");
}

bool annotate_row_split(const char *line, AnnotateLayout layout, AnnotateRow *row)
{
    row->unit = word_of("");
    row->count = row->back_target = 0;
    row->code = NULL;
    row->is_sure = row->has_address = false;
    const char *at = take_figures(line, layout, row);
    size_t separator = separator_length(at, layout);
    if (layout == LAYOUT_STDIO) {
        if (!separator || at == line)
            return false;
        const char *code;
        row->text = at + separator;
        row->is_sure = row->has_address = split_instruction(row->text, &row->address, &code);
        row->code = row->is_sure ? code : NULL;
        return true;
    }
    if (layout == LAYOUT_BROWSER ? !separator : separator || *at == ':')
        return false;
    row->text = at + separator;
    while (!separator && row->text > line && is_blank(row->text[-1]))
        row->text--;
    split_browser_text(row);
    if (separator)
        return true;
    if (!row->code && indent_of(line) >= FIGURE_WIDTH) {
        row->count = 0; /* an address, or the number of a line of source */
        row->text = line;
    }
    return row->code ? row->count || row->unit.length || is_blank(*line)
                     : indent_of(line) >= FIGURE_WIDTH ||
                           (row->unit.length && (!*at || strstr(at, ">:")));
}

bool annotate_row_names(const AnnotateRow *row, uint64_t *address, Word *name)
{
    const char *rest;
    return !row->count &&
           split_function_heading(after_line_number(row->text), address, name, &rest);
}

/* "take_lock" or "LockAcquire", but not "patched" or "Before", which may be any title. */
static bool is_function_name(Word word)
{
    bool is_compound = false;
    for (size_t i = 0; i < word.length; i++) {
        char letter = word.start[i];
        if (!g_ascii_isalnum(letter) && !strchr("_.:", letter))
            return false;
        is_compound |= letter == '_' || letter == ':' ||
                       (i && g_ascii_isupper(letter) && g_ascii_islower(word.start[i - 1]));
    }
    return is_compound && !g_ascii_isdigit(*word.start);
}

bool annotate_title_split(const char *line, Word *name, Word *image)
{
    const char *kind = strstr(line, "[Percent: ");
    *name = word_between(line, kind ? kind : line + strlen(line));
    *image = word_last(*name);
    if (image->start > name->start && (kind || *image->start == '/'))
        *name = word_between(line, image->start);
    else
        image->length = 0;
    bool is_perfs = kind || (image->length && image->start - word_end(*name) > 1 &&
                             word_first(line).length == name->length);
    word_chop(name, ":");
    bool is_call = word_chop(name, "()") && (image->length || !word_has_any(*name, " "));
    return name->length && (is_perfs || is_call || is_function_name(*name));
}
