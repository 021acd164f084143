# @package _global_
# Which of five points on a line hold up a parabola? Expect three, with a bias of 9.
# With model.C=5 there are four, and one of them is at its bound.
defaults:
  - override /dataset: five_points
  - override /kernel: polynomial
  - override /model: svc
  - override /tuning: none
  - override /evaluation: none
  - override /analysis: by_hand
kernel: {degree: 2}
model: {C: 100}
preprocess: {scale: none}
