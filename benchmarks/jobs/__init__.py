"""Each job is a function that takes the Options, and yields rows as they are measured."""
