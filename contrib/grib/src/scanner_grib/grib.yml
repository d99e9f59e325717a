description: Variables, time range and box of GRIB.
claims: '(?i)\.(grib|grb)[12]?$'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - {name: grib, optional: true}
