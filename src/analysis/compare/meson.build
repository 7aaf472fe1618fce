sources += files('comparison.c', 'gate.c', 'matching.c', 'noise.c', 'stems.c', 'side.c')
