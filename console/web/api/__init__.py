"""The routes under /v1, a module for each kind of thing, with the JSON shapes that /openapi.json describes.

A route reads through `services.queries`, with the access of the request's caller.
"""
