"""What operators see: JSON logs, Prometheus metrics, and the failures that `status` lists.

None of them may hold ticket text.
"""
