"""Each helpdesk's module has `recognises(record)` and `read(record, options)`, which yields changes."""
