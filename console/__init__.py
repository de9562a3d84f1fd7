"""The doors of the product: the command line in `cli`, and the HTTP API, webhooks and web page in `web`.

A door parses, calls a service and shows the result. It holds no rule of the product, and imports no `storage`.
"""
