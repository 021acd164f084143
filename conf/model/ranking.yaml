name: ranking
