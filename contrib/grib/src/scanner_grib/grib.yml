description: Variables, time range and box of GRIB.
claims: '(?i)\.(grib|grb)[12]?$'
# A message may follow a WMO bulletin heading, zero padding or a Fortran record length.
signature: '(?:[\x00\x01\x03\r\n *0-9A-Z]{0,256}|.{4})GRIB(?:.{3}\x01\x00|.{3}\x02\x00\x00\x00)'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - {name: grib, optional: true}
