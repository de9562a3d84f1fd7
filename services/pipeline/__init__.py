"""The steps of the pipeline, free of any broker. The roles and `ticketseg run` call the same ones."""
