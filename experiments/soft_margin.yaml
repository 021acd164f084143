# @package _global_
# What does C do? Expect a narrower margin and fewer support vectors, until the margin is hard.
defaults:
  - override /dataset: blobs
  - override /kernel: linear
  - override /model: svc
  - override /tuning: none
  - override /evaluation: none
  - override /analysis: soft_margin
dataset: {rows: 70, noise: 0.75}
