# @package _global_
# How does the perceptron learn? Expect its mistakes near the boundary, and no end on XOR.
defaults:
  - override /dataset: blobs
  - override /kernel: linear
  - override /solver: perceptron
  - override /model: svc
  - override /tuning: none
  - override /evaluation: none
  - override /analysis: perceptron_steps
dataset: {rows: 70, noise: 0.8}
