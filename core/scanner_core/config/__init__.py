"""Reads run configs and item descriptions, and says where each mistake is."""
