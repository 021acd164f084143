# Each group's file selects a plugin by name, and may hold presets. The other keys and their
# defaults are the fields of that plugin's dataclass, and docs/configuration.md lists them.
defaults:
  - _self_
  - dataset: breast_cancer
  - kernel: rbf
  - solver: smo
  - model: auto
  - tuning: auto
  - evaluation: auto
  - backend: threads
  - analysis: null
  - experiment: null
