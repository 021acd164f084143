name: subsequence
