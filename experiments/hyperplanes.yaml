# @package _global_
# Many lines separate two clouds. Which is best? Expect the SVM's to keep the most distance.
defaults:
  - override /dataset: blobs
  - override /kernel: linear
  - override /model: svc
  - override /tuning: none
  - override /evaluation: none
  - override /analysis: hyperplanes
dataset: {rows: 40, noise: 0.55}
model: {C: 10000}
