/* Ending cleanly when memory runs out. */
#ifndef CALLVIZ_MEMORY_H
#define CALLVIZ_MEMORY_H

#include <stddef.h>

/* Says so and exits, after the at_quick_exit handlers, which must not allocate. In the program, any
 * failed allocation ends here, a library's too. */
_Noreturn void cv_out_of_memory(void);

/* The status that cv_out_of_memory exits with; at first 1. */
void cv_set_out_of_memory_status(int status);

/* Calls cv_out_of_memory unless `size` more bytes could be mapped now. */
void cv_require_memory(size_t size);

/* The same for mapping files, which may be larger than memory. */
void cv_require_address_space(size_t size);

#endif
