name: hyperplanes
