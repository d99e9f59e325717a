"""The CMIP6 extension, for records whose `mip_era` is CMIP6."""

from scanner_core import Body, hookimpl

hooks_version = 1
result_version = 1

# The schema also lists `grid`, `institution` and others, but refuses the text that real files have.
_NAMES = (
    "mip_era", "activity_id", "institution_id", "source_id", "experiment_id", "sub_experiment_id",
    "variant_label", "table_id", "variable_id", "grid_label", "frequency", "nominal_resolution",
)  # fmt: skip


@hookimpl
def extend_document(format: str, document: Body) -> None:
    if format != "stac_item" or (properties := document["properties"]).get("mip_era") != "CMIP6":
        return
    for name in _NAMES:
        # The schema lacks the sub-experiment `none`.
        if isinstance(value := properties.get(name), str) and value.strip() not in ("", "none"):
            # Of several activities, the first is the one in the dataset's id.
            value = value.split()[0] if name == "activity_id" else value
            properties.setdefault(f"cmip6:{name}", value)
