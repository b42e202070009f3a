/* Only macros, so that no line table names this file. */
#pragma once

#define AS(type, pointer) ((type *)(pointer))
#define PAGE(pointer) AS(struct page, pointer)
#define IS_NEW(page) (PAGE(page)->upper == 0)
#define SLOT(page, number) (&PAGE(page)->slots[(number)-1])
#define SLOT_START(slot) ((slot)->start)
#define GET(page, end) PAGE(page)->end##er

#ifdef NEVER_DEFINED
#define EITHER(pointer) ((struct page *)(pointer))
#else
#define EITHER(pointer) ((struct pair *)(pointer))
#endif
