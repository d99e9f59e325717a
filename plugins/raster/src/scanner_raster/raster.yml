description: Footprint, CRS, shape, bands and time of GeoTIFF, JPEG 2000 and other rasters.
claims: '(?i)\.(tiff?|gtiff?|geotiff?|cog|jp2|j2k|ntf|nitf|dt[012]|hgt|img|asc|grd|png|jpe?g)$'
# Many camera and microscope formats are TIFFs too, so a TIFF must have GeoTIFF's key directory,
# which is the tag 34735, among its first bytes.
signature: '\x00\x00\x00\x0cjP  \r\n\x87\n|EHFA_HEADER_TAG\x00|NITF02\.[01]0\d\d|UHL1\d{7}[EW]\d{7}[NS]|II[*+]\x00.*\xaf\x87\x03\x00|MM\x00[*+].*\x87\xaf\x00\x03'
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
