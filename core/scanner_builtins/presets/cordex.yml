description: CORDEX by its data reference syntax. An item is one version of one dataset.
claims: '_[A-Z]{3}-\d+i?_[^_/]+_[^_/]+_r\d+i\d+p\d+(_[^_/]+){3}(_\d+(-\d+)?)?\.nc4?$'
collection: {id: cordex, title: CORDEX}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
companions: [{by: folder}]
facets:
  defaults: {institute: '', version: ''}
  extraction_methods:
    - name: media_type
    - name: regex
      description: A range, or one stamp that is both its ends.
      inputs:
        regex: '_(?=(?P<start_datetime>\d{4,14}))(?:\d+-)?(?P<end_datetime>\d{4,14})(?:[-_]clim)?\.nc4?$'
    - name: netcdf
      description: The header's times win over the name's. The names below win over its attributes.
      optional: true
      inputs: {filter_expr: '\.nc4?$'}
      post_processors: [{name: remove, inputs: {keys: [version]}}]
    - name: regex
      pre_processors: [filename_reducer]
      inputs:
        regex: |-
          (?x) ^(?P<variable>[^_]+) _(?P<domain>[^_]+) _(?P<driving_model>[^_]+)
          _(?P<experiment>[^_]+) _(?P<ensemble>r\d+i\d+p\d+) _(?P<rcm_name>[^_]+)
          _(?P<rcm_version>[^_]+) _(?P<frequency>[^_.]+)
    - name: regex
      description: The one folder that the name does not repeat.
      inputs:
        regex: '/[A-Z]{3}-\d+i?/(?P<institute>[^/]+)/[^/]+/[^/]+/r\d+i\d+p\d+/'
    - {name: drs_version, inputs: {model_version: rcm_version}}
  aggregation_facets:
    [domain, institute, driving_model, experiment, ensemble, rcm_name, rcm_version, frequency,
     variable, version]
aggregator: {name: items, version_facet: version}
