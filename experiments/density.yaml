# @package _global_
# Where is the data dense? Expect the region to shrink as nu grows, leaving out a share nu.
# It learns from one moon, and the other moon's rows are the novelties.
defaults:
  - override /dataset: moons
  - override /kernel: rbf
  - override /model: one_class
  - override /tuning: none
  - override /evaluation: holdout
  - override /analysis: density
dataset: {rows: 800, noise: 0.15}
kernel: {sigma: 0.8}
model: {nu: 0.05}
