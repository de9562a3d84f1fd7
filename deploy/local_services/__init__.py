"""The servers behind `deploy/local-services`: Kafka, Redis, PostgreSQL and OpenSearch, a file each.

They are for trials and tests on one machine, and are not installed with the package.
"""
