sources += files('pe_file.c')
