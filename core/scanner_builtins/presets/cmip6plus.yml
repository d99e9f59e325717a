description: CMIP6Plus by its data reference syntax. An item is one version of one dataset.
# The names have the form of CMIP6's, and differ in their folder or their table.
claims: |-
  (?x) [/_] (?: (?<=/)CMIP6Plus/.* | (?<=_)(?:A[CEP]|LP|O[BP]|GI[AG])(?:mon|day|fx|yr|dec|\dhr|subhr)[^/]* )
  [_-]r\d+i\d+p\d+f\d+_g[a-z0-9]+(_\d+(-\d+)?([-_]clim)?)?\.nc4?$
priority: 1
collection: {id: cmip6plus, title: CMIP6Plus}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
companions: [{by: folder}]
facets:
  defaults: {mip_era: CMIP6Plus, activity_id: '', institution_id: '', version: ''}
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
          (?x) ^(?P<variable_id>[^_]+) _(?P<table_id>[^_]+) _(?P<source_id>[^_]+)
          _(?P<experiment_id>[^_]+)
          _(?P<member_id> (?:(?P<sub_experiment_id>[^_-]+)-)? (?P<variant_label>r\d+i\d+p\d+f\d+) )
          _(?P<grid_label>[^_.]+)
    - name: regex
      description: The folders that the name does not repeat.
      inputs:
        regex: |-
          (?x) /(?P<activity_id>[^/]+) /(?P<institution_id>[^/]+) /[^/]+ /[^/]+
          /(?:[^/-]+-)?r\d+i\d+p\d+f\d+ /[^/]+ /[^/]+ /g[a-z0-9]+ /
  mappings:
    sub_experiment_id: {'': none}
  aggregation_facets:
    [activity_id, institution_id, source_id, experiment_id, member_id, table_id, variable_id,
     grid_label, version]
aggregator: {name: items, version_facet: version}
