sources += files('bpf.c', 'frame.c')
