"""What the product does, written once for the commands, the HTTP API and the fleet.

A service joins the model, the analysis and storage. It parses no command line and knows no broker.
"""
