/* Writing a result. A new output format is one OutputFormat, and a line in write.c. */
#pragma once

#include "base/option.h"
#include "view/view.h"

#include <stdio.h>

typedef struct OutputFormat OutputFormat;

typedef struct {
    const OutputFormat *format; /* NULL is text */
    unsigned width;             /* asked for, as for mail; it implies ASCII */
    unsigned terminal_width;
    bool color;
    bool unicode;
    bool scrolls; /* the reader can scroll sideways, so tables need not fit the terminal */
} Style;

extern const Option style_options[];

struct OutputFormat {
    const char *name;
    Wants wants;
    /* Errors of the stream itself are found afterwards, and need no checking here. */
    bool (*write)(const Result *result, const Style *style, FILE *stream, GError **error);
    bool is_stacks; /* it holds a report's stacks, and no tables */
    bool is_binary;
};

extern const OutputFormat text_output, markdown_output, tsv_output, csv_output, json_output;
extern const OutputFormat html_output, folded_output, pprof_output;

static inline const OutputFormat *style_format(const Style *style)
{
    return style->format ?: &text_output;
}

/* SIZE_MAX if there is no limit. */
static inline size_t style_width(const Style *style)
{
    return style->width ?: style->terminal_width ?: SIZE_MAX;
}

/* Fails if the format has no way to hold the results of a command. */
bool style_suits(const Style *style, const char *command, GError **error);

/* `name` is the stream's, for messages. */
bool write_result(const Result *result, const Style *style, FILE *stream, const char *name,
                  GError **error);
