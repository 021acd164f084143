name: tree_fragments
