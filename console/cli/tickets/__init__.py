"""The commands that read tickets and articles from files.

Each segments them, stores them or sends them to Kafka.
"""
