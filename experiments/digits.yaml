# @package _global_
# Which handwritten digits does an SVM confuse? dataset.path= takes real ones, such as USPS.
defaults:
  - override /dataset: digits
  - override /model: svc
  - override /analysis: confusion
preprocess: {scale: none}
