"""What is particular to one helpdesk: the shape of its webhooks and exports, and how it signs a request.

To add one, write a module with a `Helpdesk` and list it in `registry`.
"""
