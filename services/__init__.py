"""What the product does, written once for every door."""
