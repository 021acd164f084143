# @package _global_
# Signal or noise, in a synthetic seismic image? Expect a curved boundary to beat a flat one.
defaults:
  - override /dataset: synthetic_seismic
  - override /model: svc
  - override /analysis: seismic
