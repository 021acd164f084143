name: synthetic_dna
