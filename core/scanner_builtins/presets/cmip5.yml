description: CMIP5 by its data reference syntax. An item is one version of one variable of a dataset.
claims: '/([^_/]+_){4}r\d+i\d+p\d+(_\d+(-\d+)?([-_]clim)?)?\.nc4?$'
collection: {id: cmip5, title: CMIP5}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
companions: [{by: folder}]
facets:
  defaults: {product: '', institute: '', frequency: '', realm: '', version: ''}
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
          (?x) ^(?P<variable>[^_]+) _(?P<cmor_table>[^_]+) _(?P<model>[^_]+)
          _(?P<experiment>[^_]+) _(?P<ensemble>r\d+i\d+p\d+) [_.]
    - name: regex
      description: The folders win over the name, so that a misfiled copy is not in an item twice.
      inputs:
        regex: |-
          (?x) /(?P<product>[^/]+) /(?P<institute>[^/]+) /(?P<model>[^/]+) /(?P<experiment>[^/]+)
          /(?P<frequency>yr|mon|monClim|day|6hr|3hr|subhr|fx)
          /(?P<realm>atmos|ocean|land|landIce|seaIce|aerosol|atmosChem|ocnBgchem) /
    - name: regex
      description: Not every archive has this folder.
      inputs:
        regex: |-
          (?x) /(?:atmos|ocean|land|landIce|seaIce|aerosol|atmosChem|ocnBgchem)
          /(?P<cmor_table>[^/]+) /r\d+i\d+p\d+ /
  aggregation_facets:
    [product, institute, model, experiment, frequency, realm, cmor_table, ensemble, variable,
     version]
aggregator: {name: items, version_facet: version}
