"""Tickets, their parts and spans."""
