# @package _global_
# Can an SVM order a query's documents? Expect it to beat every single feature, and regression.
defaults:
  - override /dataset: synthetic_queries
  - override /kernel: linear
  - override /model: ranking
  - override /analysis: rank_quality
