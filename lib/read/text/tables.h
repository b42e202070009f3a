/* The profile tables of a text, for a command that reads more than one of them. */
#pragma once

/*
 * The title of each table, in the order of --table N: "Before" for a line "Before:" above it, or ""
 * if it has none. Returns NULL if the file cannot be read or is no text. Free with g_strfreev().
 */
char **text_table_titles(const char *path);
