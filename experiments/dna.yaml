# @package _global_
# Can substrings alone find a promoter? Expect the model to weigh pieces of its two boxes.
defaults:
  - override /dataset: synthetic_dna
  - override /kernel: spectrum
  - override /model: svc
  - override /analysis: substrings
