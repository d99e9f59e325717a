description: Attributes, variables, time range and box of NetCDF, HDF5 and Zarr.
claims: '(?i)(\.(nc[34]?|netcdf)(\.gz)?|\.(cdf|h5|hdf5?|he5|zarr)|/)$'
# HDF5's signature may follow a user block, whose size is a power of two from 512.
signature: 'CDF[\x01\x02\x05]|(?:.{512}|.{1024}|.{2048})?\x89HDF\x0d\x0a\x1a\x0a'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - name: netcdf
      optional: true
      inputs: {filter_expr: '(?i)(?<!\.cdf)(?<!\.hdf)$', skip_formats: [HDF4, GRIB]}
    - name: netcdf
      description: NASA's CDF and HDF4 use these suffixes too.
      optional: true
      inputs: {filter_expr: '(?i)\.[ch]df$', skip_other_formats: true}
