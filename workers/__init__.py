"""The fleet: Kafka, Celery, the roles that wire the stages to them, their supervisor and their metrics endpoint.

What a stage does is in `services.pipeline`, so that it is the same without a fleet.
"""
