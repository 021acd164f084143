# @package _global_
# SVM or neural network? Expect the network to depend on its random start, and the SVM on nothing.
defaults:
  - override /dataset: moons
  - override /model: svc
  - override /evaluation: holdout
  - override /analysis: random_starts
dataset: {rows: 600, noise: 0.25}
evaluation: {test_size: 0.75}
