description: Sentinel-5P products. An item is one product.
claims: '/S5P_\w{4}_\w{10}_\d{8}T\d{6}_\d{8}T\d{6}_\d{5}_\d\d_\d{6}_\d{8}T\d{6}'
collection: {id: sentinel5p, title: Sentinel-5P}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
companions: [{by: folder}]
facets:
  extraction_methods:
    - name: media_type
    - name: regex
      inputs:
        regex: '/S5P_\w{15}_(?P<start_datetime>\d{8}T\d{6})_(?P<end_datetime>\d{8}T\d{6})_'
    - name: netcdf
      description: The header's times win over the name's. The names below win over its attributes.
      optional: true
      inputs: {filter_expr: '\.nc$'}
    - name: regex
      description: The version is the collection, the processor and the time of processing.
      inputs:
        regex: |-
          (?x) /(?P<product_id>
            S5P _(?P<timeliness>[A-Z]+)_+ (?P<product_type>(?P<processing_level>L\dB?)\w*?)_+
            (?P<sensing_time>\d{8}T\d{6}) _\d{8}T\d{6} _0*(?P<absolute_orbit>\d+)
            _(?P<version>\d\d_\d{6}_\d{8}T\d{6})
          )
  overrides: {platform: sentinel-5p, constellation: sentinel-5p, instruments: [tropomi]}
  templates: {'sat:absolute_orbit': $absolute_orbit}
  types: {'sat:absolute_orbit': integer}
  aggregation_facets: [product_id]
  search_facets: [timeliness, product_type]
aggregator:
  name: items
  version_facet: version
  version_of: [timeliness, product_type, sensing_time]
