/* Text for the fixed-width instructions that capstone lacks or gets wrong. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t mask;
    uint64_t value;
    const char *format; /* a % and a letter stand for a field; NULL ends a table */
} WordSpelling;

typedef void FieldSpeller(GString *text, char letter, uint64_t word);

/* Each of these appends the text of an instruction that it knows, or gives false. */

static inline bool spell_word(const WordSpelling *spelling, FieldSpeller *put_field, uint64_t word,
                              GString *text)
{
    while (spelling->format && (word & spelling->mask) != spelling->value)
        spelling++;
    for (const char *at = spelling->format; at && *at; at++)
        if (*at == '%')
            put_field(text, *++at, word);
        else
            g_string_append_c(text, *at);
    return spelling->format;
}

bool aarch64_spell(uint32_t word, GString *text);

/* A prefix goes in the high half. */
bool ppc64_spell(uint64_t word, GString *text);

/* A last resort after capstone: they show the registers and memory, but not the real mnemonic. */
bool aarch64_spell_vector(uint32_t word, GString *text);
bool ppc64_spell_vector(uint64_t word, GString *text);
