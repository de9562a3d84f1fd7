"""What happens to error groups: the alerts that they raise, and what analysts decide about them.

Finding them is a stage of the pipeline, and listing them is a query.
"""
