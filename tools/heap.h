/* How the tools' memory is laid out. That is for a program to decide, and not for its libraries. */
#pragma once

/* Call before any thread starts. */
void heap_use_huge_pages(void);

/* Between two stages that each need much memory: what the first has freed goes to the system. */
void heap_release(void);
