"""From files, records and requests to updates that are ready to store.

Reading is guarded by a deadline, and each update knows its delivery, so that a repeat changes nothing.
"""
