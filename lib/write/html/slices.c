/* Amounts in slices of time, as the page reads them. stretch.js describes the shape. */
#include "write/html/html.h"

json_t *html_number(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (number == floor(number) && fabs(number) < 0x1p53)
        return json_integer((json_int_t)number);
    return json_real(g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.6g", number), NULL));
}

/* The period that every sample has, or NaN if they differ. */
static double even_period(const SliceSum *sums, uint32_t count)
{
    SliceSum sum = {0};
    for (uint32_t slice = 0; slice < count; slice++)
        slice_sum_add(&sum, sums[slice]);
    double each = round(sum.period / sum.samples);
    for (uint32_t slice = 0; slice < count; slice++)
        if (!(fabs(sums[slice].samples * each - sums[slice].period) <=
              1e-9 * fabs(sums[slice].period)))
            return NAN;
    return each;
}

json_t *html_sums(const SliceSum *sums, uint32_t count)
{
    double each = even_period(sums, count);
    json_t *array = json_pack("[o]", html_number(isnan(each) ? 0 : each));
    for (uint32_t slice = 0, last = 0; slice < count; slice++) {
        if (sums[slice].samples == 0 && sums[slice].period == 0)
            continue;
        json_array_append_new(array, json_integer(slice - last));
        json_array_append_new(array, html_number(sums[slice].samples));
        if (isnan(each) || each == 0)
            json_array_append_new(array, html_number(round(sums[slice].period)));
        last = slice;
    }
    return array;
}

json_t *html_edges(const PageTimeline *timeline)
{
    json_t *edges = json_array();
    for (uint32_t slice = 0; timeline && timeline->count > 1 && slice <= timeline->count; slice++) {
        double seconds = (timeline->first + (double)slice * timeline->interval) / 1e3;
        json_array_append_new(edges, json_real(CLAMP(seconds, timeline->start, timeline->end)));
    }
    return edges;
}
