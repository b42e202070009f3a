/*
 * From an instruction's text to its meaning. Text is the one way in, whether it comes from capstone
 * or from a listing, because capstone's own account of what is read and written is often wrong.
 */
#pragma once

#include "code/statement.h"

/* Remembers which row each mnemonic of one machine matched. */
typedef struct {
    Machine machine;
    Syntax syntax;
    GHashTable *rows;
} Interpreter;

void interpreter_init(Interpreter *interpreter, Machine machine, Syntax syntax);
void interpreter_clear(Interpreter *interpreter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Interpreter, interpreter_clear)

/* The meaning of a text, which the result points to. */
Instruction interpret(Interpreter *interpreter, const char *text, uint64_t address, uint8_t size);
