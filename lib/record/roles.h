/* What a PostgreSQL process is for, by the title that it gives itself. */
#pragma once

/* "backend", "checkpointer" and the like; NULL if the title is not of that kind. */
const char *role_by_title(const char *title);
