"""Log lines to templates: headers, masking and Drain."""
