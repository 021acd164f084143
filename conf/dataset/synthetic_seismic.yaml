name: synthetic_seismic
