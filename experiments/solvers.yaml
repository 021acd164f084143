# @package _global_
# Which solver? Expect all to close the same gap, at their own speeds.
defaults:
  - override /model: svc
  - override /tuning: none
  - override /evaluation: none
  - override /analysis: solver_race
model: {C: 10}
solver: {tol: 3e-5}
