name: rank_quality
