"""Steps for pipelines that read CSV, sort, join and group, on DuckDB."""
