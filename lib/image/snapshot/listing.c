#include "image/snapshot/listing.h"

#include "image/snapshot/facts.h"

/* One excerpt may show what another leaves out. */
static void merge(FactKind kind, Fact *kept, const Fact *again)
{
    if (kind == FACT_INSTRUCTION) {
        kept->number &= again->number;
    } else if (kind == FACT_LINE) {
        kept->context = kept->context ?: again->context;
        kept->number = kept->number ?: again->number;
        kept->text = kept->text ?: again->text;
    } else if (again->size > kept->size) {
        *kept = *again;
    }
}

bool listed_code_is_blank(const Snapshot *listing, const Fact *code)
{
    for (uint64_t i = 0; i < code->size; i++)
        if (listing->code->data[code->number + i])
            return false;
    return true;
}

static void merge_repeats(Snapshot *listing, FactKind kind)
{
    Fact *facts = (Fact *)listing->facts[kind]->data;
    guint kept = 0;
    for (guint i = 0; i < listing->facts[kind]->len; i++) {
        if (kind == FACT_CODE && listed_code_is_blank(listing, &facts[i]))
            continue;
        if (kept && facts[kept - 1].address == facts[i].address)
            merge(kind, &facts[kept - 1], &facts[i]);
        else
            facts[kept++] = facts[i];
    }
    g_array_set_size(listing->facts[kind], kept);
}

/* oprofile calls POWER "ppc64" in either byte order; the right one shows the common opcodes. */
static bool looks_big_endian(const Snapshot *listing)
{
    const uint64_t common = UINT64_C(1) << 14 | 1 << 16 | 1 << 18 | UINT64_C(1) << 31 |
                            UINT64_C(1) << 58 | UINT64_C(1) << 62;
    int64_t lead = 0;
    for (guint i = 0; i < listing->facts[FACT_CODE]->len; i++) {
        const Fact *code = &g_array_index(listing->facts[FACT_CODE], Fact, i);
        const uint8_t *bytes = listing->code->data + code->number;
        for (size_t at = 0; at + 4 <= code->size; at += 4)
            lead +=
                (int)(common >> (bytes[at] >> 2) & 1) - (int)(common >> (bytes[at + 3] >> 2) & 1);
    }
    return lead > 0;
}

/* 64-bit x86 code has a REX.W prefix on a common opcode every dozen bytes or so. */
static bool looks_64_bit(const Snapshot *listing)
{
    enum { RAREST = 100 };
    static const uint8_t common[] = {0x39, 0x83, 0x85, 0x89, 0x8b, 0x8d};
    uint64_t prefixes = 0, total = 0;
    for (guint i = 0; i < listing->facts[FACT_CODE]->len; i++) {
        const Fact *code = &g_array_index(listing->facts[FACT_CODE], Fact, i);
        const uint8_t *bytes = listing->code->data + code->number;
        for (size_t at = 1; at < code->size; at++)
            prefixes += (bytes[at - 1] & 0xf8) == 0x48 && memchr(common, bytes[at], sizeof common);
        total += code->size;
    }
    return prefixes * RAREST >= total;
}

static Machine guess_machine(const Snapshot *listing, const Origin *origin)
{
    enum { ENOUGH_INSTRUCTIONS = 500 };
    Machine named =
        origin->architecture ? machine_from_name(origin->architecture) : MACHINE_UNKNOWN;
    if (named != MACHINE_UNKNOWN)
        return named;
    const GArray *instructions = listing->facts[FACT_INSTRUCTION];
    if (instructions->len) {
        g_autoptr(Function) start = facts_parse(MACHINE_UNKNOWN, instructions, 0,
                                                MIN(instructions->len, ENOUGH_INSTRUCTIONS));
        return start ? start->machine : MACHINE_UNKNOWN;
    }
    /* oprofile names the CPU as "i386/core_2" or "x86-64/hammer", whichever mode it ran in. */
    const char *cpu = origin->cpu ?: "";
    if (g_str_has_prefix(cpu, "i386/") || g_str_has_prefix(cpu, "x86-64/"))
        return looks_64_bit(listing) ? MACHINE_X86_64 : MACHINE_I386;
    return machine_from_name(cpu);
}

/* Where a function of unknown size ends, given that the next starts at `next`. */
static uint64_t guess_end(const Snapshot *listing, uint64_t address, uint64_t next)
{
    const Fact *code = fact_holding(listing->facts[FACT_CODE], address);
    if (code)
        return MIN(next, saturating_add(code->address, code->size));
    FactKind kind = listing->facts[FACT_INSTRUCTION]->len ? FACT_INSTRUCTION : FACT_LINE;
    const Fact *last = last_up_to_address(listing->facts[kind], next - 1);
    return saturating_add(last ? MAX(address, last->address) : address, 1);
}

static SymbolTable *list_functions(Snapshot *listing)
{
    GArray *functions = listing->facts[FACT_FUNCTION];
    const GArray *instructions = listing->facts[FACT_INSTRUCTION];
    if (instructions->len) {
        /* An excerpt may start below any heading. */
        Fact headless = {g_array_index(instructions, Fact, 0).address};
        if (!last_up_to_address(functions, headless.address))
            g_array_prepend_val(functions, headless);
    }
    SymbolTable *table = symbol_table_new(ALIAS_BEST);
    for (guint i = 0; i < functions->len; i++) {
        const Fact *function = &g_array_index(functions, Fact, i);
        guint after = first_from_address(functions, saturating_add(function->address, 1));
        uint64_t next =
            after < functions->len ? g_array_index(functions, Fact, after).address : UINT64_MAX;
        symbol_table_add(table, &(SymbolEntry){function->address, function->size,
                                               guess_end(listing, function->address, next),
                                               function->name ?: ""});
    }
    symbol_table_finish(table, NULL);
    return table;
}

SymbolTable *listing_complete(Snapshot *listing, const Origin *origin)
{
    merge_repeats(listing, FACT_INSTRUCTION);
    merge_repeats(listing, FACT_LINE);
    merge_repeats(listing, FACT_CODE);
    listing->machine = guess_machine(listing, origin);
    listing->big_endian = listing->machine == MACHINE_PPC64 && looks_big_endian(listing);
    return list_functions(listing);
}
