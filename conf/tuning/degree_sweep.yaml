name: degree_sweep
