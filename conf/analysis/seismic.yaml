name: seismic
