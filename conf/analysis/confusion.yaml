name: confusion
