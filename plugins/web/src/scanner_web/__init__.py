"""A search page and a STAC API for a Scanner catalog."""
