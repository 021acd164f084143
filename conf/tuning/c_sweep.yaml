name: c_sweep
