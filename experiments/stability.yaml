# @package _global_
# One point moves. Expect the polynomial to swing far away, and SVR to move less than the point.
defaults:
  - override /dataset: wave
  - override /model: svr
  - override /tuning: none
  - override /evaluation: none
  - override /analysis: stability
kernel: {sigma: 0.8}
model: {C: 1, epsilon: 0.02}
