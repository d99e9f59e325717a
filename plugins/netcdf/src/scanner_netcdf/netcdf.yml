description: Attributes, variables, time range and box of NetCDF, HDF5 and Zarr.
claims: '(?i)(\.(nc[34]?|netcdf|cdf|h5|hdf5?|he5|zarr)|/)$'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - name: netcdf
      optional: true
      inputs: {filter_expr: '(?i)(?<!\.cdf)(?<!\.hdf)$'}
    - name: netcdf
      description: NASA's CDF and HDF4 use these suffixes too.
      optional: true
      inputs: {filter_expr: '(?i)\.[ch]df$', skip_other_formats: true}
