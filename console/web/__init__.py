"""What `ticketseg serve` answers: webhooks in `events`, the HTTP API in `api` and the web page in `static`.

`server.serve` is the one entry. The other files guard requests, and hold the processes that requests share.
"""
