description: Footprint, CRS, shape, bands and time of GeoTIFF.
claims: '(?i)\.(tiff?|gtiff?|geotiff?|cog)$'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - {name: raster, optional: true}
