"""CQL2, the language of conditions in pipelines, searches and the STAC API.

Whatever evaluates a condition keeps these rules:

- Text that fits `NUMBER` compares as a number with a number. Text compares with text as text.
- A test of a missing or null facet is unknown, as in SQL: neither it nor its NOT holds.
- A test of a value of another kind, such as `'fx' < 5`, is false.
- Dots in a name reach inside a mapping, or a list of mappings.
- A range that is `ongoing` ends after every other time.
- A list passes a test if any member does.
- A `Time` is a span of whole seconds: `=` is within it, `<` before it and `>` after it.
"""

from scanner_builtins.cql.matching import FORMATTED_ADVICE, FORMATTED_NUMBER, Predicate, evaluator
from scanner_builtins.cql.names import value_of
from scanner_builtins.cql.nested_columns import NestedColumns, requiring
from scanner_builtins.cql.tree import (
    ARITHMETIC,
    ARRAY,
    COMPARISONS,
    FIRST_TIME,
    LAST_TIME,
    NUMBER,
    SPATIAL,
    TEMPORAL,
    Condition,
    Expression,
    Op,
    Property,
    QueryError,
    Shape,
    Time,
    parse,
    parse_expression,
    parse_json,
    properties,
    required_properties,
    walk,
)

__all__ = [
    "ARITHMETIC",
    "ARRAY",
    "COMPARISONS",
    "FIRST_TIME",
    "FORMATTED_ADVICE",
    "FORMATTED_NUMBER",
    "LAST_TIME",
    "NUMBER",
    "SPATIAL",
    "TEMPORAL",
    "Condition",
    "Expression",
    "NestedColumns",
    "Op",
    "Predicate",
    "Property",
    "QueryError",
    "Shape",
    "Time",
    "evaluator",
    "parse",
    "parse_expression",
    "parse_json",
    "properties",
    "required_properties",
    "requiring",
    "value_of",
    "walk",
]
