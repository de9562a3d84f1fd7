"""Tickets as JSON: decoding, files of many records, and the envelopes of CloudEvents, Debezium and Kafka Connect.

`records` decides whose shape a record has, and hands it to that reader.
"""
