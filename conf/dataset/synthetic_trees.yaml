name: synthetic_trees
