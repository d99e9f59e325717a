"""The packages of this project that a user may not have installed yet."""

from scanner_core.cli import Hint

HINTS = [
    Hint(
        "plugins/netcdf",
        ("netcdf", "header_extract"),
        r"(?i)(\.(nc[34]?|netcdf|cdf|h5|hdf5|he5|zarr|nc\.gz)|/)$",
    ),
    Hint("plugins/raster", ("raster",), r"(?i)\.(tiff?|gtiff?|cog|jp2)$"),
    Hint("plugins/vector", ("vector",), r"(?i)\.(gpkg|shp|geojson|(geo)?parquet)$"),
    Hint("contrib/hdf4", ("hdf4",), r"(?i)\.(hdf4?|h4|he[24])$", needs=("plugins/netcdf",)),
    Hint("contrib/grib", ("grib",), r"(?i)\.(grib|grb)[12]?$"),
    Hint("contrib/nasa-ames", ("nasa_ames", "badc_csv"), r"(?i)\.(na|nas|ames)$"),
    Hint("contrib/iso19115", ("iso19115",), r"(?i)(iso|_meta)[^/]*\.xml$"),
    Hint(
        "plugins/documents", ("documents",), r"(?i)\.(pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|eml)$"
    ),
    Hint("contrib/intake-esm", ("intake_esm",)),
    Hint("contrib/thredds", ("thredds",)),
    Hint("plugins/preview", ("preview",)),
    Hint("plugins/stac", ("stac", "stac_geoparquet", "stac_api")),
    Hint("plugins/elasticsearch", ("elasticsearch", "opensearch")),
    Hint(
        "plugins/code",
        (
            *("code", "code_contents", "git", "content_store", "revision", "cyclonedx"),
            *("mimetype", "swhid", "language", "ctags", "license", "metadata"),
        ),
    ),
    Hint(
        "plugins/object-store", ("object_store", "s3://", "gs://", "az://", "http://", "https://")
    ),
    Hint("plugins/rabbitmq", ("rabbitmq", "rabbit_mq")),
    Hint("plugins/tables", ("read_csv", "sort", "join", "group")),
    Hint("plugins/dask", ("dask",)),
    Hint("plugins/web", ("serve",), needs=("plugins/stac",)),
]
