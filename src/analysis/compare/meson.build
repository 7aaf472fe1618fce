sources += files('comparison.c', 'coverage.c', 'gate.c', 'inlining.c', 'matching.c', 'noise.c', 'stems.c', 'side.c', 'trees.c')
