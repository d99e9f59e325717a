description: Attributes, variables, time range and box of HDF4 and HDF-EOS2.
claims: '(?i)\.(hdf4?|h4|he[24]|hdfeos)$'
signature: '\x0e\x03\x13\x01'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - name: hdf4
      description: HDF5 uses the suffix .hdf too.
      optional: true
      inputs: {skip_hdf5: true}
