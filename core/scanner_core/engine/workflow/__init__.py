"""Descriptions, and what they do to one asset. Nothing here can reach the catalog."""
