description: Harmonized Landsat and Sentinel-2 (HLS). An item is the bands of one granule.
# A derived file in a format that this preset does not read is left to that format's own.
claims: '/HLS\.[LS]30\.T\w{5}\.\d{7}(T\d{6})?\.v\d\.\d(?![^/]*\.(nc4?|h5|jp2|tiff)$)[^/]*$'
collection: {id: hls, title: Harmonized Landsat and Sentinel-2}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
  - {label: metadata, regex: '\.(xml|json|hdr)$'}
  - {label: thumbnail, regex: '\.(jpe?g|png)$'}
companions: [{by: folder}]
item_id: '$collection_id.$product_id'
assets:
  # From band 5 on, the two products number their bands differently.
  - {regex: '\.L30\.[^/]*\.B05\.tif$', key: nir08, roles: [data], facets: {'eo:common_name': nir08, 'eo:center_wavelength': 0.87}}
  - {regex: '\.L30\.[^/]*\.B06\.tif$', key: swir16, roles: [data], facets: {'eo:common_name': swir16, 'eo:center_wavelength': 1.61}}
  - {regex: '\.L30\.[^/]*\.B07\.tif$', key: swir22, roles: [data], facets: {'eo:common_name': swir22, 'eo:center_wavelength': 2.2}}
  - {regex: '\.L30\.[^/]*\.B09\.tif$', key: cirrus, roles: [data], facets: {'eo:common_name': cirrus, 'eo:center_wavelength': 1.37}}
  - {regex: '\.L30\.[^/]*\.B10\.tif$', key: lwir11, roles: [data], facets: {'eo:common_name': lwir11, 'eo:center_wavelength': 10.9}}
  - {regex: '\.L30\.[^/]*\.B11\.tif$', key: lwir12, roles: [data], facets: {'eo:common_name': lwir12, 'eo:center_wavelength': 12.01}}
  - {regex: '\.B01\.tif$', key: coastal, roles: [data], facets: {'eo:common_name': coastal, 'eo:center_wavelength': 0.443}}
  - {regex: '\.B02\.tif$', key: blue, roles: [data], facets: {'eo:common_name': blue, 'eo:center_wavelength': 0.49}}
  - {regex: '\.B03\.tif$', key: green, roles: [data], facets: {'eo:common_name': green, 'eo:center_wavelength': 0.56}}
  - {regex: '\.B04\.tif$', key: red, roles: [data], facets: {'eo:common_name': red, 'eo:center_wavelength': 0.665}}
  - {regex: '\.B05\.tif$', key: rededge1, roles: [data], facets: {'eo:common_name': rededge, 'eo:center_wavelength': 0.704}}
  - {regex: '\.B06\.tif$', key: rededge2, roles: [data], facets: {'eo:common_name': rededge, 'eo:center_wavelength': 0.74}}
  - {regex: '\.B07\.tif$', key: rededge3, roles: [data], facets: {'eo:common_name': rededge, 'eo:center_wavelength': 0.783}}
  - {regex: '\.B08\.tif$', key: nir, roles: [data], facets: {'eo:common_name': nir, 'eo:center_wavelength': 0.842}}
  - {regex: '\.B8A\.tif$', key: nir08, roles: [data], facets: {'eo:common_name': nir08, 'eo:center_wavelength': 0.865}}
  - {regex: '\.B09\.tif$', key: nir09, roles: [data], facets: {'eo:common_name': nir09, 'eo:center_wavelength': 0.945}}
  - {regex: '\.B10\.tif$', key: cirrus, roles: [data], facets: {'eo:common_name': cirrus, 'eo:center_wavelength': 1.375}}
  - {regex: '\.B11\.tif$', key: swir16, roles: [data], facets: {'eo:common_name': swir16, 'eo:center_wavelength': 1.61}}
  - {regex: '\.B12\.tif$', key: swir22, roles: [data], facets: {'eo:common_name': swir22, 'eo:center_wavelength': 2.19}}
  - {regex: '\.v\d\.\d\.(?P<layer>\w+)\.tif$', key: '$layer', roles: [data]}
  - {regex: '\.jpg$', key: thumbnail, roles: [thumbnail]}
facets:
  defaults: {gsd: 30}
  extraction_methods:
    - name: media_type
    - {name: raster, optional: true, inputs: {filter_expr: '\.tif$'}}
    - {name: hdf4, optional: true, inputs: {filter_expr: '\.hdf$'}}
    - {name: path_time, pre_processors: [filename_reducer], inputs: {filter_expr: '\.(tif|hdf)$'}}
    - name: regex
      pre_processors: [filename_reducer]
      inputs:
        regex: |-
          (?x) ^(?P<product_id>
            HLS \.(?P<product_type>(?P<constellation>(?P<instruments>[LS]))30) \.T(?P<tile>\w{5})
            \.(?P<sensing_time>\d{7}(?:T\d{6})?) \.(?P<version>v\d\.\d)
          )
  mappings:
    constellation: {L: landsat, S: sentinel-2}
    instruments: {L: 'oli,tirs', S: msi}
  types: {instruments: list, gsd: number, 'eo:center_wavelength': number}
  aggregation_facets: [product_id]
  search_facets: [product_type, tile, version]
aggregator: {name: items, version_facet: version, version_of: [product_type, tile, sensing_time]}
