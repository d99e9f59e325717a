item_descriptions:
  root_directory: descriptions
inputs:
  - name: file_system
    path: archive
    base_uri: /archive/flights
outputs:
  - {name: standard_out, namespace: items}
