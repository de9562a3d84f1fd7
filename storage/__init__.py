"""SQL and nothing else, with a folder for each family of tables. Rules, and the order of steps, are in `services`.

A function takes the transaction that it runs in. Each family declares its tables in its `tables.py`.
"""
