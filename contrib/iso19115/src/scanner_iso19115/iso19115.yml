description: Title, keywords, time range and box of ISO 19115 records.
claims: '(?i)\.xml$'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - {name: iso19115, optional: true, inputs: {skip_other_formats: true}}
