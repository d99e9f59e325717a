"""What is done to one asset. Nothing here can reach the catalog."""
