description: CMIP7 by its data reference syntax. An item is one version of one dataset.
claims: '_t[a-z]+(-[^_/-]+){3}(_[^_/]+){2}_g[a-z0-9]+(_[^_/]+){2}_r\d+i\d+[a-e]?p\d+f\d+(_\d+(-\d+)?([-_]clim)?)?\.nc4?$'
collection: {id: cmip7, title: CMIP7}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
companions: [{by: folder}]
facets:
  defaults: {mip_era: CMIP7, activity_id: '', institution_id: '', version: ''}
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
    - name: drs_version
    - name: regex
      pre_processors: [filename_reducer]
      inputs:
        regex: |-
          (?x) ^(?P<variable_id>[^_]+) _(?P<branding_suffix>[^_]+) _(?P<frequency>[^_]+)
          _(?P<region>[^_]+) _(?P<grid_label>[^_]+) _(?P<source_id>[^_]+) _(?P<experiment_id>[^_]+)
          _(?P<variant_label>r\d+i\d+[a-e]?p\d+f\d+)
    - name: regex
      description: The folders that the name does not repeat.
      inputs:
        regex: |-
          (?x) /(?P<activity_id>[^/]+) /(?P<institution_id>[^/]+) /[^/]+ /[^/]+
          /r\d+i\d+[a-e]?p\d+f\d+ (?:/[^/]+){4} /g[a-z0-9]+ /
  aggregation_facets:
    [activity_id, institution_id, source_id, experiment_id, variant_label, region, frequency,
     variable_id, branding_suffix, grid_label, version]
aggregator: {name: items, version_facet: version}
