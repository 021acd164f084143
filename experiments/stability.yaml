# @package _global_
# One point moves. Expect the polynomial to swing far away, and SVR to move less than the point.
defaults:
  - override /dataset: wave
  - override /kernel: rbf
  - override /model: svr
  - override /tuning: none
  - override /evaluation: none
  - override /analysis: stability
kernel: {sigma: 0.7}
model: {C: 2, epsilon: 0.02}
