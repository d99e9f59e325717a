description: CORDEX-CMIP6 by its data reference syntax. An item is one version of one dataset.
claims: '_r\d+i\d+p\d+f\d+_[^_/]+_[^_/]+_v\d+-r\d+[^_/]*_[^_/.]+(_\d+(-\d+)?)?\.nc4?$'
collection: {id: cordex-cmip6, title: CORDEX-CMIP6}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
companions: [{by: folder}]
facets:
  defaults: {project_id: CORDEX-CMIP6, version: ''}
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
          (?x) ^(?P<variable_id>[^_]+) _(?P<domain_id>[^_]+) _(?P<driving_source_id>[^_]+)
          _(?P<driving_experiment_id>[^_]+) _(?P<driving_variant_label>r\d+i\d+p\d+f\d+)
          _(?P<institution_id>[^_]+) _(?P<source_id>[^_]+) _(?P<version_realization>[^_]+)
          _(?P<frequency>[^_.]+)
  aggregation_facets:
    [domain_id, institution_id, driving_source_id, driving_experiment_id, driving_variant_label,
     source_id, version_realization, frequency, variable_id, version]
aggregator: {name: items, version_facet: version}
