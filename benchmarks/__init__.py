"""Times svmlab beside its peers, and compares their answers. Run `python -m benchmarks`."""
