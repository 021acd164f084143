# @package _global_
# Does a tree's shape matter? Expect tree kernels to learn what a bag of labels cannot.
defaults:
  - override /dataset: synthetic_trees
  - override /kernel: tree
  - override /model: svc
  - override /tuning: none
  - override /evaluation: holdout
  - override /analysis: tree_fragments
dataset: {rows: 800}
model: {C: 10}
