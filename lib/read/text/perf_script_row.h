/*
 * Taking a line of perf script apart. Any of these fields may be left out:
 * COMM PID/TID [CPU] TIME: PERIOD EVENT: ... ADDRESS SYMBOL+OFFSET (IMAGE)
 */
#pragma once

#include "read/text/passage.h"

enum { ADDRESS_WIDTH = 16 };

typedef struct {
    Word address;
    Word symbol;
    Word image;
} ScriptFrame;

typedef struct {
    Word comm;
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    bool has_time;
    uint64_t time;
    uint64_t period;
    Word event;
    bool is_marked;    /* by something that only perf script writes */
    ScriptFrame frame; /* its address is empty if the line has none */
} ScriptSample;

void script_parse(const char *line, ScriptSample *sample);

/* From an address, and the text after it up to `end`. */
ScriptFrame script_frame(Word address, const char *end);

/* Whether a word of the line is hexadecimal, and padded as perf pads an address. */
bool script_is_address(const char *line, Word word);

/* Takes " (IMAGE)" off the end. A path may hold brackets; a C++ signature lacks the space. */
Word script_chop_image(Word *text);
