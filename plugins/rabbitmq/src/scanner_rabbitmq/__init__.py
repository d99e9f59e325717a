"""Keeps a Scanner catalog live from RabbitMQ messages, and publishes its changes."""
