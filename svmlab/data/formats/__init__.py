"""A reader for each file format. Tables come as grids, and LIBSVM data as sparse rows."""
