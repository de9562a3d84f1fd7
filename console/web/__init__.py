"""What `ticketseg serve` answers: webhooks, the HTTP API and the web page."""
