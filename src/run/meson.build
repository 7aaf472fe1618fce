sources += files('perf_script.c')
