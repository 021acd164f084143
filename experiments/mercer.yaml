# @package _global_
# Is tanh(gamma x.z + coef0) a kernel? Expect negative eigenvalues, and no claim of an optimum.
defaults:
  - override /kernel: sigmoid
  - override /tuning: none
  - override /evaluation: none
  - override /analysis: mercer
