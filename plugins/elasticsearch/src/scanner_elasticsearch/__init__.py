"""Elasticsearch and OpenSearch as outputs and inputs."""
