#include "read/text/source_counts.h"

#include "base/text.h"

typedef struct {
    SourceCount *current; /* the function that the text is in */
    SourceCount *largest; /* the one with the most samples left */
    uint64_t left;        /* in all functions */
} Functions;

static SourceCount *count_at(GArray *counts, guint index)
{
    return &g_array_index(counts, SourceCount, index);
}

static void add(Passage *passage, GArray *columns, const SourceCount *count, Location location,
                uint64_t samples)
{
    location.module = passage_module(passage, word_of(""));
    column_add(passage, &g_array_index(columns, CountColumn, count->column), 0, &location, samples);
}

static void pair(Passage *passage, GArray *columns, SourceCount *line, SourceCount *function,
                 uint64_t samples)
{
    Location location = line->location;
    location.symbol = function->location.symbol;
    add(passage, columns, line, location, samples);
    line->samples -= samples;
    function->samples -= samples;
}

/* A line within a function's body is that function's, if its total has room for the line. */
static void pair_by_place(Passage *passage, GArray *counts, GArray *columns, Functions *functions)
{
    guint end = 0; /* of the last function, as an index plus one */
    for (guint i = 0; i < counts->len; i++) {
        SourceCount *count = count_at(counts, i), *function = functions[count->column].current;
        if (count->kind == SOURCE_FUNCTION_END)
            end = i + 1;
        else if (count->kind == SOURCE_FUNCTION)
            functions[count->column].current = count;
        else if (function && function >= count_at(counts, end) &&
                 count->samples <= function->samples)
            pair(passage, columns, count, function, count->samples);
    }
}

/* The other lines were inlined. What the other functions cannot hold must be the largest one's. */
static uint64_t pair_by_room(Passage *passage, GArray *counts, GArray *columns,
                             Functions *functions)
{
    for (guint i = 0; i < counts->len; i++) {
        SourceCount *count = count_at(counts, i);
        Functions *all = &functions[count->column];
        if (count->kind != SOURCE_FUNCTION)
            continue;
        all->left += count->samples;
        if (!all->largest || count->samples > all->largest->samples)
            all->largest = count;
    }
    uint64_t unplaced = 0;
    for (guint i = 0; i < counts->len; i++) {
        SourceCount *line = count_at(counts, i);
        Functions *all = &functions[line->column];
        if (line->kind != SOURCE_LINE)
            continue;
        uint64_t elsewhere = all->largest ? all->left - all->largest->samples : 0;
        if (all->largest && line->samples > elsewhere) {
            uint64_t certain = MIN(line->samples - elsewhere, all->largest->samples);
            pair(passage, columns, line, all->largest, certain);
            all->left -= certain;
        }
        if (all->left)
            unplaced += line->samples;
        else
            add(passage, columns, line, line->location, line->samples);
    }
    return unplaced;
}

void source_counts_add(Passage *passage, GArray *counts, GArray *columns)
{
    g_autofree Functions *functions = g_new0(Functions, columns->len);
    pair_by_place(passage, counts, columns, functions);
    uint64_t unplaced = pair_by_room(passage, counts, columns, functions);
    for (guint i = 0; i < counts->len; i++) {
        const SourceCount *count = count_at(counts, i);
        if (count->kind == SOURCE_FUNCTION)
            add(passage, columns, count, count->location, count->samples);
    }
    if (unplaced)
        passage_diagnose(passage, SEVERITY_WARNING,
                         "%s sample%s of inlined code count by function but have no line: the text "
                         "does not say which function each line went into",
                         text_grouped(unplaced).text, text_plural(unplaced));
}
