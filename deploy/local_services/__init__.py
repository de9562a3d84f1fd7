"""The servers behind `deploy/local-services`."""
