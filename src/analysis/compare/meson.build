sources += files('comparison.c', 'gate.c', 'inlining.c', 'matching.c', 'noise.c', 'stems.c', 'side.c')
