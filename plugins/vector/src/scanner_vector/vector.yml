description: Box, CRS, time range and fields of GeoPackage, Shapefile, GeoJSON and Parquet.
claims: '(?i)\.(gpkg|shp|geojson|json|parquet|geoparquet)$'
signature: 'SQLite format 3\x00.{52}GP(?:KG|1[01])|PAR1\x15'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - name: vector
      optional: true
      inputs: {filter_expr: '(?i)(?<!\.json)(?<!\.shp)$'}
    - name: vector
      description: Other formats use these suffixes too.
      optional: true
      inputs: {filter_expr: '(?i)\.(json|shp)$', skip_other_formats: true}
