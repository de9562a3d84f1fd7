"""Turns what arrives (webhooks, Kafka records, exports, e-mail) into ticket updates that are safe to store.

The `readers` and `helpdesks` yield changes, `events` checks them, and `prepare` converts markup and masks secrets.
"""
