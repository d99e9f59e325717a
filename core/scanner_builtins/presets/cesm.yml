description: CESM's single-variable time series. An item is one variable of one stream of a case.
claims: '\.(cam|clm2|pop|cice|rtm|mosart|cism|mom6|ww3)\.h[^/]*\.[^./]+\.\d{4,14}Z?-\d{4,14}Z?\.nc$'
collection: {id: cesm, title: CESM time series}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
companions: [{by: folder}]
facets:
  extraction_methods:
    - name: media_type
    - name: netcdf
      description: The header's times win over the name's. The names below win over its attributes.
      optional: true
      inputs: {filter_expr: '\.nc$'}
    - name: regex
      pre_processors: [filename_reducer]
      inputs:
        regex: |-
          (?x) ^(?P<case>.+?(?:\.(?P<member_id>\d{3}))?)
          \.(?P<stream>(?P<component>cam|clm2|pop|cice|rtm|mosart|cism|mom6|ww3)\.h.*)
          \.(?P<variable>[^.]+?) (?:_[ns]h)? \.\d+Z?-\d+Z?\.nc$
    - name: series
      description: One name may stand in several folders, as a monthly and an annual mean do.
      inputs: {filter_expr: '\.nc$'}
  mappings:
    component: {cam: atm, clm2: lnd, pop: ocn, mom6: ocn, cice: ice, rtm: rof, mosart: rof, cism: glc, ww3: wav}
  aggregation_facets: [series_id]
  search_facets: [case, component, stream, variable]
aggregator: series
