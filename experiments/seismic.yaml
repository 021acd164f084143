# @package _global_
# Signal or noise, in a synthetic seismic image? Expect the SVM to beat logistic regression.
defaults:
  - override /dataset: synthetic_seismic
  - override /model: svc
  - override /analysis: seismic
