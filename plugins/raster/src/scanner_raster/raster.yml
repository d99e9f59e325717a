description: Footprint, CRS, shape, bands and time of GeoTIFF, JPEG 2000 and other rasters.
claims: '(?i)\.(tiff?|gtiff?|geotiff?|cog|jp2|j2k|ntf|nitf|dt[012]|hgt|img|asc|grd|png|jpe?g)$'
# Not TIFF's, which many camera and microscope formats share.
signature: '\x00\x00\x00\x0cjP  \r\n\x87\n|EHFA_HEADER_TAG\x00|NITF02\.[01]0\d\d|UHL1\d{7}[EW]\d{7}[NS]'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - name: raster
      optional: true
      inputs: {filter_expr: '(?i)\.(tiff?|gtiff?|geotiff?|cog|jp2|j2k)$'}
    - name: raster
      description: Other formats use these suffixes too.
      optional: true
      inputs:
        filter_expr: '(?i)^(?!.*\.(tiff?|gtiff?|geotiff?|cog|jp2|j2k)$)'
        skip_other_formats: true
