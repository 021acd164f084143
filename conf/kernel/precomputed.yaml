name: precomputed
