"""From YAML to typed objects, with the file and line of each mistake."""
