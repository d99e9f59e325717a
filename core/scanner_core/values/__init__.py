"""The rules for times, boxes, names and JSON values, written once for every format."""
