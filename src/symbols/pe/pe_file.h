/* A Windows executable, restated as an ELF image so that one symbol table and one DWARF reader
 * serve both. The image has the same sections and addresses, and the COFF symbols. */
#ifndef CALLVIZ_SYMBOLS_PE_FILE_H
#define CALLVIZ_SYMBOLS_PE_FILE_H

#include "callviz/base.h"

/* The image is always of the 64-bit class, so `pointer_size` receives the program's own.
 * Returns NULL, with what is wrong in `fault`, for a damaged file. */
GString *cv_pe_to_elf(cv_text file, unsigned *pointer_size, const char **fault);

#endif
