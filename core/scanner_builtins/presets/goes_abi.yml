description: GOES-R ABI products. An item is the channels of one scan.
# A derived file in a format that this preset does not read is left to that format's own.
claims: '/[OI][RT]_ABI-L\w+-\w+-M\d(C\d\d)?_G\d\d_s\d{14}_e\d{14}_c\d{14}(?![^/]*\.(nc4|h5|hdf|jp2|tiff)$)[^/]*$'
collection: {id: goes-abi, title: GOES-R ABI}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
  - {label: thumbnail, regex: '\.(jpe?g|png)$'}
companions: [{by: folder}]
assets:
  - {regex: '-M\d(?P<channel>C\d\d)_[^/]*_c\d{14}\.nc$', key: '$channel', roles: [data]}
  - {regex: '-M\d(?P<channel>C\d\d)_[^/]*_c\d{14}(?P<layer>_\w+)\.tif$', key: '$channel$layer', roles: [data]}
facets:
  extraction_methods:
    - name: media_type
    - name: regex
      description: The last digit of a stamp is the tenth of a second.
      inputs: {regex: '_s(?P<start_datetime>\d{13})\d_e(?P<end_datetime>\d{13})\d_c[^/]*$'}
      post_processors:
        - name: isodate_processor
          inputs: {date_keys: [start_datetime, end_datetime], format: '%Y%j%H%M%S'}
    - {name: netcdf, optional: true, inputs: {filter_expr: '\.nc$'}}
    - {name: raster, optional: true, inputs: {filter_expr: '\.tif$'}}
    - name: regex
      description: The product's name ends in its sector, which is F, C, M1 or M2.
      pre_processors: [filename_reducer]
      inputs:
        regex: |-
          (?x) ^(?P<environment>\w\w) _ABI-(?P<processing_level>\w+) -(?P<product>\w+)
          -(?P<scan_mode>M\d) (?:C\d\d)? _(?P<satellite>G(?P<platform>\d\d)) _(?P<scan>s\d{14})
  overrides: {constellation: goes, instruments: [abi]}
  templates: {platform: 'goes-$platform'}
  aggregation_facets: [environment, processing_level, product, scan_mode, satellite, scan]
  search_facets: [platform]
