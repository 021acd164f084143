name: random_starts
