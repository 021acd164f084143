# @package _global_
# Primal or dual? Lift or kernel? Expect one answer from all four, at very different costs.
defaults:
  - override /dataset: circles
  - override /kernel: polynomial
  - override /model: svc
  - override /tuning: none
  - override /evaluation: none
  - override /analysis: primal_dual
kernel: {degree: 2}
