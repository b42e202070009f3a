#include "read/text/lines.h"

#include "base/file.h"
#include "read/text/repair.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { WINDOW = 1 << 20 };

typedef enum { BYTES, UTF16_LITTLE, UTF16_BIG } Encoding;

typedef struct {
    Line line;
    GString *storage;
} Slot;

struct Lines {
    int fd; /* or -1 for a buffer */
    const uint8_t *buffer;
    uint64_t size;
    uint64_t offset;
    Encoding encoding;
    char line_end;
    bool double_spaced;
    bool quoted_printable;
    bool quoted_after_encoding;
    GString *window; /* the part of the input at hand, no longer in UTF-16 */
    size_t taken;    /* of the window */
    uint64_t number;
    unsigned last_quotes;
    Slot ring[MOST_LOOKAHEAD];
    size_t first;
    size_t count;
    char *failure;
};

static Encoding encoding_of(const uint8_t *bytes, size_t size)
{
    if (size >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe)
        return UTF16_LITTLE;
    if (size >= 2 && bytes[0] == 0xfe && bytes[1] == 0xff)
        return UTF16_BIG;
    /* Without a mark, ASCII shows as a zero in every other byte. */
    size_t units = MIN(size / 2, 32), ascii[2] = {0, 0};
    for (size_t i = 0; i < 2 * units; i++)
        ascii[i % 2] += !bytes[i ^ 1] && (g_ascii_isprint(bytes[i]) || g_ascii_isspace(bytes[i]));
    if (units < 8 || MAX(ascii[0], ascii[1]) < units)
        return BYTES;
    return ascii[0] == units ? UTF16_LITTLE : UTF16_BIG;
}

bool lines_look_like_text(const uint8_t *bytes, size_t size)
{
    size_t controls = 0;
    for (size_t i = 0; i < size; i++)
        controls += bytes[i] < '\t' && bytes[i] != '\1'; /* which separates some perf reports */
    return controls <= size / 256 || encoding_of(bytes, size) != BYTES;
}

/* Returns how many bytes were decoded, which leaves out half a character at the end. */
static size_t decode_utf16(Lines *lines)
{
    gsize taken = 0, length = 0;
    g_autofree char *text =
        g_convert(lines->window->str, lines->window->len, "UTF-8",
                  lines->encoding == UTF16_BIG ? "UTF-16BE" : "UTF-16LE", &taken, &length, NULL);
    if (!text && !lines->failure)
        lines->failure = g_strdup("it starts as UTF-16 text, but is not all in that encoding");
    g_string_append_len(g_string_truncate(lines->window, 0), text ?: "", text ? length : 0);
    return text ? taken : 0;
}

static size_t read_window(Lines *lines)
{
    ssize_t size = MIN(WINDOW, lines->size - lines->offset);
    char *window = g_string_set_size(lines->window, size)->str;
    if (lines->buffer)
        memcpy(window, lines->buffer + lines->offset, size);
    else if (size && (size = file_read_at(lines->fd, window, size, lines->offset)) < 0)
        lines->failure = g_strdup(g_strerror(errno));
    return g_string_truncate(lines->window, MAX(size, 0))->len;
}

static bool refill(Lines *lines)
{
    size_t size = read_window(lines);
    if (!lines->offset)
        lines->encoding = encoding_of((const uint8_t *)lines->window->str, size);
    if (lines->encoding != BYTES)
        size = decode_utf16(lines);
    lines->offset += size;
    lines->taken = 0;
    return size > 0;
}

static Lines *lines_new(int fd, const void *bytes, uint64_t size)
{
    Lines *lines = g_new0(Lines, 1);
    lines->fd = fd;
    lines->buffer = bytes;
    lines->size = size;
    lines->window = g_string_new(NULL);
    refill(lines);
    const GString *head = lines->window;
    bool only_returns = !memchr(head->str, '\n', head->len) && memchr(head->str, '\r', head->len);
    lines->line_end = only_returns ? '\r' : '\n';
    lines->double_spaced = is_double_spaced(head->str, head->len);
    lines->quoted_printable = is_quoted_printable(head->str, head->len);
    lines->quoted_after_encoding =
        lines->quoted_printable && is_quoted_after_encoding(head->str, head->len);
    return lines;
}

Lines *lines_from_buffer(const void *bytes, size_t size)
{
    return lines_new(-1, bytes, size);
}

Lines *lines_from_file(int fd, uint64_t size)
{
    return lines_new(fd, NULL, size);
}

void lines_free(Lines *lines)
{
    if (!lines)
        return;
    for (size_t i = 0; i < MOST_LOOKAHEAD; i++)
        if (lines->ring[i].storage)
            g_string_free(lines->ring[i].storage, TRUE);
    g_string_free(lines->window, TRUE);
    g_free(lines->failure);
    g_free(lines);
}

static void skip_added_blank_line(Lines *lines)
{
    if (lines->taken == lines->window->len)
        refill(lines);
    const char *next = lines->window->str + lines->taken;
    size_t returns = strspn(next, "\r");
    if (next[returns] == '\n') {
        lines->taken += returns + 1;
        lines->number++;
    }
}

static bool append_input_line(Lines *lines, GString *text)
{
    bool any = false;
    while (!lines->failure && (lines->taken < lines->window->len || refill(lines))) {
        const char *start = lines->window->str + lines->taken;
        size_t left = lines->window->len - lines->taken;
        const char *end = memchr(start, lines->line_end, left);
        g_string_append_len(text, start, end ? end - start : (gssize)left);
        lines->taken += end ? (size_t)(end - start) + 1 : left;
        any = true;
        if (text->len > LONGEST_LINE)
            lines->failure = g_strdup_printf("line %" PRIu64 " is longer than the limit of %d MiB",
                                             lines->number + 1, LONGEST_LINE >> 20);
        if (end)
            break;
    }
    lines->number += any;
    if (lines->double_spaced && !lines->failure)
        skip_added_blank_line(lines);
    return any && !lines->failure;
}

static void decode_line(Lines *lines, GString *text)
{
    unsigned quotes;
    size_t quoting = lines->quoted_after_encoding ? quoting_length(text->str, &quotes) : 0;
    for (size_t start = 0; decode_quoted_printable(text, start);) {
        start = text->len;
        if (!append_input_line(lines, text))
            break;
        if (quoting && quoting <= start && strncmp(text->str + start, text->str, quoting) == 0)
            g_string_erase(text, start, quoting);
    }
}

static bool fill_slot(Lines *lines, Slot *slot)
{
    if (slot->storage && slot->storage->allocated_len > WINDOW)
        g_string_free(g_steal_pointer(&slot->storage), TRUE);
    if (!slot->storage)
        slot->storage = g_string_new(NULL);
    GString *text = slot->storage;
    Line *line = &slot->line;
    do {
        line->number = lines->number + 1;
        if (!append_input_line(lines, g_string_truncate(text, 0)))
            return false;
        if (lines->quoted_printable)
            decode_line(lines, text);
    } while (is_wrapped_scroll_bar(text->str));
    repair_characters(text);
    size_t quoting = quoting_length(text->str, &line->quotes);
    line->follows_unquoted = !lines->last_quotes;
    lines->last_quotes = line->quotes;
    line->quoted = text->str;
    line->text = text->str + quoting;
    line->length = text->len - quoting;
    return true;
}

const Line *lines_peek(Lines *lines, size_t ahead)
{
    if (ahead >= MOST_LOOKAHEAD)
        return NULL;
    for (; lines->count <= ahead; lines->count++)
        if (!fill_slot(lines, &lines->ring[(lines->first + lines->count) % MOST_LOOKAHEAD]))
            return NULL;
    return &lines->ring[(lines->first + ahead) % MOST_LOOKAHEAD].line;
}

void lines_skip(Lines *lines, size_t count)
{
    for (; count && lines_peek(lines, 0); count--) {
        lines->first = (lines->first + 1) % MOST_LOOKAHEAD;
        lines->count--;
    }
}

const char *lines_failure(const Lines *lines)
{
    return lines->failure;
}
