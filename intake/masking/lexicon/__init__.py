"""What masking knows of human languages: the words that name a secret, and how usual any word is.

Nothing here searches a ticket.
"""
