# @package _global_
# Can a quadratic kernel separate XOR? Expect four support vectors and a margin of sqrt(2).
defaults:
  - override /dataset: xor
  - override /kernel: polynomial
  - override /model: svc
  - override /tuning: none
  - override /evaluation: none
  - override /analysis: by_hand
kernel: {degree: 2}
model: {C: .inf}
preprocess: {scale: none}
