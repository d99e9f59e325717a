"""Weather radar conventions for the `netcdf` extraction method."""
