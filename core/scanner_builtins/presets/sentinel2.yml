description: Sentinel-2 products, as SAFE folders, zip archives or manifests. An item is one product.
claims: '/S2[A-Z]_(MSIL\w\w_\d{8}T\d{6}_N\d{4}_R\d{3}_T\w{5}|\w{4}_PRD_MSIL\w\w_\w{4}_\w{15}_R\d{3}_V\w{15})_\d{8}T\d{6}'
collection: {id: sentinel2, title: Sentinel-2}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
  - {label: metadata, regex: '(?i)\.(safe|manifest|xml|xsd|gml)$'}
companions: [{by: folder}]
facets:
  defaults: {constellation: sentinel-2}
  extraction_methods:
    - name: media_type
    - name: regex
      description: The version is the processing baseline.
      inputs:
        regex: |-
          (?x) /(?P<product_id>
            (?P<platform>S2[A-Z]) _(?P<product_type>MSI(?P<processing_level>L\w\w))
            _(?P<sensing_time>(?P<start_datetime>(?P<end_datetime>\d{8}T\d{6})))
            _(?P<version>N\d{4}) _R0*(?P<relative_orbit>\d+) _T(?P<tile>\w{5}) _\d{8}T\d{6}
          )
    - name: regex
      description: The names before December 2016. The version is the time of processing.
      inputs:
        regex: |-
          (?x) /(?P<product_id>
            (?P<platform>S2[A-Z]) _\w{4} _PRD _(?P<product_type>MSI(?P<processing_level>L\w\w))
            _\w{4} _(?P<version>\d{8}T\d{6}) _R0*(?P<relative_orbit>\d+)
            _V(?P<sensing_time>(?P<start_datetime>\d{8}T\d{6}) _(?P<end_datetime>\d{8}T\d{6}))
          )
    - name: safe_manifest
      optional: true
      inputs: {filter_expr: '(/manifest\.safe|\.manifest|/S2\w+(\.SAFE)?\.zip)$'}
    - name: raster
      description: An image that is named after its product.
      optional: true
      inputs: {filter_expr: '/S2[^/]+\.tiff?$'}
    - name: netcdf
      optional: true
      inputs: {filter_expr: '/S2[^/]+\.nc$', attributes: []}
  mappings:
    platform: {S2A: sentinel-2a, S2B: sentinel-2b, S2C: sentinel-2c, S2D: sentinel-2d}
  aggregation_facets: [product_id]
  search_facets: [platform, product_type, tile, version]
aggregator:
  name: items
  version_facet: version
  version_of: [platform, product_type, sensing_time, tile]
