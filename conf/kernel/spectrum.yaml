name: spectrum
