# @package _global_
# What do sigma and degree do? Expect held-out accuracy to peak between underfit and overfit.
defaults:
  - override /dataset: moons
  - override /model: svc
  - override /tuning: none
  - override /evaluation: holdout
  - override /analysis: capacity
dataset: {rows: 480, noise: 0.3}
model: {C: 10}
evaluation: {test_size: 0.75}
