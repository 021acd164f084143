# A local cluster on loopback or, with backend.address=tcp://HOST:PORT, a scheduler of your own.
name: dask
