"""Lay text for training: real messages in invented customers' sentences.

`grammar` has the rules of the sentences, and `catalogues` the messages of freely licensed programs.
"""
