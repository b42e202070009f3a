#include "image/source/tokens.h"

#include <string.h>

size_t word_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '_' || text[length] & 0x80)
        length++;
    return length;
}

static const char *past_literal(const char *text)
{
    char quote = *text++;
    while (*text && *text != quote)
        text += text[0] == '\\' && text[1] ? 2 : 1;
    return text + (*text != '\0');
}

static const char *past_comment(const char *text)
{
    const char *end = text[1] == '*' ? strstr(text + 2, "*/") : NULL;
    return end ? end + 2 : strchrnul(text, '\n');
}

static size_t token_length(const char *text)
{
    static const char *const marks[] = {"->", "::", "##", "&&", "++", "--", "...", "*=", "&="};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (*text == *marks[i] && g_str_has_prefix(text, marks[i]))
            return strlen(marks[i]);
    return MAX(word_length(text), 1);
}

void tokens_append(GPtrArray *tokens, StringPool *strings, const char *text)
{
    while (*text) {
        if (g_ascii_isspace(*text) || *text == '\\') {
            text++;
        } else if (text[0] == '/' && (text[1] == '*' || text[1] == '/')) {
            text = past_comment(text);
        } else if (*text == '"' || *text == '\'') {
            g_ptr_array_add(tokens, "\"");
            text = past_literal(text);
        } else {
            g_autofree char *token = g_strndup(text, token_length(text));
            g_ptr_array_add(tokens, (char *)string_pool_keep(strings, token));
            text += strlen(token);
        }
    }
}
