"""Error groups and log templates, which are derived from the spans, and what analysts decided about them.

`sightings` and `template_uses` write what a part showed; `groups` and `templates` read.
"""
