# A made-up archive of research flights: one item for each flight.
datasets: [/archive/flights]
collection:
  id: flights
  title: Research flights
  license: CC0-1.0
facets:
  extraction_methods:
    - name: regex
      inputs: {regex: '^(?P<measurement>[a-z]+)_(?P<datetime>\d{8})_(?P<flight>b\d{3})'}
      pre_processors: [{name: filename_reducer}]
      post_processors: [{name: isodate_processor, inputs: {date_key: datetime}}]
    - name: json_extract
      inputs:
        filter_expr: '\.json$'
        extraction_keys:
          - aircraft
          - {name: west, key: area.west}
          - {name: south, key: area.south}
          - {name: east, key: area.east}
          - {name: north, key: area.north}
      post_processors: [{name: stac_bbox, inputs: {key_list: [west, south, east, north]}}]
  mappings:
    aircraft: {bae146: BAe-146}
  templates:
    title: Flight $flight
  aggregation_facets: [flight]
  search_facets: [aircraft, measurement]
