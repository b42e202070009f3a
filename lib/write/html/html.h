/* The parts of the HTML report. The page is fixed, and draws itself from the result as JSON. */
#pragma once

#include "write/json.h"

/* The files of this folder, joined by kind. */
extern const unsigned char page_html[], page_css[], page_js[];

/* What data.js calls Report. */
json_t *html_data(const Result *result);

/* Counts stay exact, and the rest keep more digits than the page shows. */
json_t *html_number(double number);

/* What stretch.js calls Sums. */
json_t *html_sums(const SliceSum *sums, uint32_t count);

/* The seconds at which the slices start, and the last one ends. Empty if there are no times. */
json_t *html_edges(const PageTimeline *timeline);

/* A flame graph for each event of a report, or each comparison of a diff. `names` is printable. */
json_t *html_flames(const Result *result, StringPool *names);
