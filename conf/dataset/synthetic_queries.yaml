name: synthetic_queries
