"""Two-level descent on a DualProblem.

Each round picks a block of variables (`selection`), improves it in cache by SMO steps
(`pair_steps`) or, where those would crawl, by exact ones (`active_set`), and then updates every
residual with one pass over the rows that moved. `rounds` is that loop, `judging` and `tactics`
steer it, and `driver` runs it. A matrix too large to hold takes `subsets` or `coordinates`.
"""
