"""The stages of the pipeline, and the roles that wire them to Kafka and Celery."""
