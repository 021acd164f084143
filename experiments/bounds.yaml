# @package _global_
# Do the bounds hold? Expect them to follow the radius and the margin, and not the dimension.
defaults:
  - override /dataset: blobs
  - override /kernel: linear
  - override /model: svc
  - override /tuning: none
  - override /evaluation: holdout
  - override /analysis: bounds
dataset: {rows: 4000, noise: 0.5}
model: {C: 10000}
