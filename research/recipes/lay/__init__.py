"""Lay text for training: real messages in invented customers' sentences."""
