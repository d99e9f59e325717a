description: SAFE folders and archives with any other name. An item is one product.
# The names that the presets sentinel1 and sentinel2 claim are left to them.
claims: |-
  (?x) ^(?=.*\.SAFE(?:/|\.zip$))
  (?!.*/S1[A-Z]_\w\w_\w{4}_\w{4}_\d{8}T\d{6}_\d{8}T\d{6}_\d{6}_\w{6}_\w{4})
  (?!.*/S2[A-Z]_(MSIL\w\w_\d{8}T\d{6}_N\d{4}_R\d{3}_T\w{5}|\w{4}_PRD_MSIL\w\w_\w{4}_\w{15}_R\d{3}_V\w{15})_\d{8}T\d{6})
collection: {id: safe, title: SAFE products}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
  - {label: metadata, regex: '(?i)\.(safe|xml|xsd|gml)$'}
facets:
  extraction_methods:
    - name: media_type
    - name: regex
      inputs: {regex: '/(?P<product_id>[^/]+)\.SAFE(?:/|\.zip$)'}
    - name: safe_manifest
      optional: true
      inputs: {filter_expr: '(/manifest\.safe|\.SAFE\.zip)$'}
  aggregation_facets: [product_id]
