"""Bytes and files to ticket updates: readers, helpdesk formats, markup to text, masking."""
