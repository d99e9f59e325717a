description: Sentinel-1 products, as SAFE folders, zip archives or manifests. An item is one product.
claims: '/S1[A-Z]_\w\w_\w{4}_\w{4}_\d{8}T\d{6}_\d{8}T\d{6}_\d{6}_\w{6}_\w{4}'
collection: {id: sentinel1, title: Sentinel-1}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
  - {label: metadata, regex: '(?i)\.(safe|manifest|xml|xsd)$'}
companions: [{by: folder}]
facets:
  defaults: {constellation: sentinel-1}
  extraction_methods:
    - name: media_type
    - name: regex
      inputs:
        regex: |-
          (?x) /(?P<product_id>
            (?P<platform>S1[A-Z]) _(?P<instrument_mode>\w\w) _(?P<product_type>\w{3})\w
            _(?P<processing_level>\w)\w(?P<polarisation>\w\w)
            _(?P<start_datetime>\d{8}T\d{6}) _(?P<end_datetime>\d{8}T\d{6})
            _0*(?P<absolute_orbit>\d+) _\w{6} _\w{4} (?:_COG)?
          )
    - name: safe_manifest
      optional: true
      inputs: {filter_expr: '(/manifest\.safe|\.manifest|/S1\w+(\.SAFE)?\.zip)$'}
    - name: raster
      description: An image that is named after its product.
      optional: true
      inputs: {filter_expr: '/S1[^/]+\.tiff?$'}
    - name: netcdf
      optional: true
      inputs: {filter_expr: '/S1[^/]+\.nc$', attributes: []}
  mappings:
    platform: {S1A: sentinel-1a, S1B: sentinel-1b, S1C: sentinel-1c, S1D: sentinel-1d}
    processing_level: {0: L0, 1: L1, 2: L2}
  aggregation_facets: [product_id]
  search_facets: [platform, instrument_mode, product_type, polarisation, orbit_state]
# The names hold no version, so every product is the latest of its own.
aggregator: {name: items, version_facet: version}
