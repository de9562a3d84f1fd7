"""What a server keeps between requests, apart from HTTP: its connections, its readers and its model.

Where there is no fleet, `background` also runs the pipeline on what the requests have stored.
"""
