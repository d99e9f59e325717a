"""Lets Scanner list and read S3, Google and Azure stores, and read web addresses."""
