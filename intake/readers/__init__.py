"""A reader for each kind of file. Each yields items, and raises BadInputError where the rest cannot be read."""
