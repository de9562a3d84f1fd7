"""The ways in: `files` reads paths and streams, and `messages` reads a Kafka record or the body of a webhook.

Each family of formats has a folder. Bad input becomes a refusal with its reason, and the rest is still read.
"""
