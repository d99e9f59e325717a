description: Landsat Collection 2 scenes. An item is the bands and metadata of one product.
# A derived file in a format that this preset does not read is left to that format's own.
claims: '/L[COTEM]0\d_L[12]\w\w_\d{6}_\d{8}_\d{8}_02_(T1|T2|RT)(?![^/]*\.(nc4?|h5|hdf|jp2|tiff)$)[^/]*$'
collection: {id: landsat, title: Landsat Collection 2}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
  - {label: metadata, regex: '_(MTL\.(txt|xml|json)|ANG\.txt|stac\.json)$'}
  - {label: thumbnail, regex: '(?i)\.(jpe?g|png)$'}
companions: [{by: folder}]
assets:
  - {regex: '/L[CO]0[89]_[^/]*_B1\.(TIF|tif)$', key: coastal, roles: [data], facets: {'eo:common_name': coastal, 'eo:center_wavelength': 0.44}}
  - {regex: '/L[CO]0[89]_[^/]*_B2\.(TIF|tif)$', key: blue, roles: [data], facets: {'eo:common_name': blue, 'eo:center_wavelength': 0.48}}
  - {regex: '/L[CO]0[89]_[^/]*_B3\.(TIF|tif)$', key: green, roles: [data], facets: {'eo:common_name': green, 'eo:center_wavelength': 0.56}}
  - {regex: '/L[CO]0[89]_[^/]*_B4\.(TIF|tif)$', key: red, roles: [data], facets: {'eo:common_name': red, 'eo:center_wavelength': 0.65}}
  - {regex: '/L[CO]0[89]_[^/]*_B5\.(TIF|tif)$', key: nir08, roles: [data], facets: {'eo:common_name': nir08, 'eo:center_wavelength': 0.87}}
  - {regex: '/L[CO]0[89]_[^/]*_B6\.(TIF|tif)$', key: swir16, roles: [data], facets: {'eo:common_name': swir16, 'eo:center_wavelength': 1.61}}
  - {regex: '/L[CO]0[89]_[^/]*_B7\.(TIF|tif)$', key: swir22, roles: [data], facets: {'eo:common_name': swir22, 'eo:center_wavelength': 2.2}}
  - {regex: '/L[CO]0[89]_[^/]*_B8\.(TIF|tif)$', key: pan, roles: [data], facets: {'eo:common_name': pan, 'eo:center_wavelength': 0.59}}
  - {regex: '/L[CO]0[89]_[^/]*_B9\.(TIF|tif)$', key: cirrus, roles: [data], facets: {'eo:common_name': cirrus, 'eo:center_wavelength': 1.37}}
  - {regex: '/L[CT]0[89]_[^/]*_B10\.(TIF|tif)$', key: lwir11, roles: [data], facets: {'eo:common_name': lwir11, 'eo:center_wavelength': 10.9}}
  - {regex: '/L[CT]0[89]_[^/]*_B11\.(TIF|tif)$', key: lwir12, roles: [data], facets: {'eo:common_name': lwir12, 'eo:center_wavelength': 12.01}}
  - {regex: '/L[TE]0[457]_[^/]*_B1\.(TIF|tif)$', key: blue, roles: [data], facets: {'eo:common_name': blue, 'eo:center_wavelength': 0.49}}
  - {regex: '/L[TE]0[457]_[^/]*_B2\.(TIF|tif)$', key: green, roles: [data], facets: {'eo:common_name': green, 'eo:center_wavelength': 0.56}}
  - {regex: '/L[TE]0[457]_[^/]*_B3\.(TIF|tif)$', key: red, roles: [data], facets: {'eo:common_name': red, 'eo:center_wavelength': 0.66}}
  - {regex: '/L[TE]0[457]_[^/]*_B4\.(TIF|tif)$', key: nir08, roles: [data], facets: {'eo:common_name': nir08, 'eo:center_wavelength': 0.83}}
  - {regex: '/L[TE]0[457]_[^/]*_B5\.(TIF|tif)$', key: swir16, roles: [data], facets: {'eo:common_name': swir16, 'eo:center_wavelength': 1.65}}
  - {regex: '/L[TE]0[457]_[^/]*_B6\.(TIF|tif)$', key: lwir, roles: [data], facets: {'eo:common_name': lwir, 'eo:center_wavelength': 11.45}}
  - {regex: '/L[TE]0[457]_[^/]*_B7\.(TIF|tif)$', key: swir22, roles: [data], facets: {'eo:common_name': swir22, 'eo:center_wavelength': 2.22}}
  - {regex: '/L[TE]0[457]_[^/]*_B8\.(TIF|tif)$', key: pan, roles: [data], facets: {'eo:common_name': pan, 'eo:center_wavelength': 0.71}}
  - {regex: '/LM0([123]_[^/]*_B4|[45]_[^/]*_B1)\.(TIF|tif)$', key: green, roles: [data], facets: {'eo:common_name': green, 'eo:center_wavelength': 0.55}}
  - {regex: '/LM0([123]_[^/]*_B5|[45]_[^/]*_B2)\.(TIF|tif)$', key: red, roles: [data], facets: {'eo:common_name': red, 'eo:center_wavelength': 0.65}}
  - {regex: '/LM0([123]_[^/]*_B6|[45]_[^/]*_B3)\.(TIF|tif)$', key: nir08, roles: [data], facets: {'eo:common_name': nir08, 'eo:center_wavelength': 0.75}}
  - {regex: '/LM0([123]_[^/]*_B7|[45]_[^/]*_B4)\.(TIF|tif)$', key: nir09, roles: [data], facets: {'eo:common_name': nir09, 'eo:center_wavelength': 0.95}}
  - {regex: '_QA_PIXEL\.(TIF|tif)$', key: qa_pixel, roles: [data]}
  - {regex: '_QA_RADSAT\.(TIF|tif)$', key: qa_radsat, roles: [data]}
  - {regex: '_SR_QA_AEROSOL\.(TIF|tif)$', key: qa_aerosol, roles: [data]}
  - {regex: '_SR_CLOUD_QA\.(TIF|tif)$', key: cloud_qa, roles: [data]}
  - {regex: '_SR_ATMOS_OPACITY\.(TIF|tif)$', key: atmos_opacity, roles: [data]}
  - {regex: '_ST_QA\.(TIF|tif)$', key: qa, roles: [data]}
  - {regex: '_ST_TRAD\.(TIF|tif)$', key: trad, roles: [data]}
  - {regex: '_ST_URAD\.(TIF|tif)$', key: urad, roles: [data]}
  - {regex: '_ST_DRAD\.(TIF|tif)$', key: drad, roles: [data]}
  - {regex: '_ST_ATRAN\.(TIF|tif)$', key: atran, roles: [data]}
  - {regex: '_ST_EMIS\.(TIF|tif)$', key: emis, roles: [data]}
  - {regex: '_ST_EMSD\.(TIF|tif)$', key: emsd, roles: [data]}
  - {regex: '_ST_CDIST\.(TIF|tif)$', key: cdist, roles: [data]}
  - {regex: '_(T1|T2|RT)_(?P<layer>\w+)\.(TIF|tif)$', key: '$layer', roles: [data]}
  - {regex: '_MTL\.(?P<format>txt|xml|json)$', key: 'mtl.$format', roles: [metadata]}
  - {regex: '_ANG\.txt$', key: ang, roles: [metadata]}
  - {regex: '_thumb_small\.jpe?g$', key: thumbnail, roles: [thumbnail]}
  - {regex: '_thumb_large\.jpe?g$', key: reduced_resolution_browse, roles: [overview]}
facets:
  defaults: {constellation: landsat}
  extraction_methods:
    - name: media_type
    - {name: raster, optional: true, inputs: {filter_expr: '(?i)\.tif$'}}
    - {name: landsat_mtl, optional: true, inputs: {filter_expr: '_MTL\.(txt|xml|json)$'}}
    - name: regex
      pre_processors: [filename_reducer]
      inputs:
        regex: |-
          (?x) ^(?=(?P<instruments>(?P<gsd>L\w)0\d)) (?P<product_id>
            L\w0(?P<platform>\d) _(?P<processing_level>\w{4}) _(?P<wrs_path>\d{3})(?P<wrs_row>\d{3})
            _(?P<acquired>\d{8}) _(?P<version>\d{8}) _02 _(?P<tier>\w\w)
          )
    - name: path_time
      description: The name has only the day. On a thumbnail, that would widen the MTL's time.
      inputs: {subject: acquired, filter_expr: '(?i)(\.(tif|tar|tar\.gz|zip)|_MTL\.(txt|xml|json))$'}
  mappings:
    platform:
      {1: landsat-1, 2: landsat-2, 3: landsat-3, 4: landsat-4, 5: landsat-5, 7: landsat-7,
       8: landsat-8, 9: landsat-9}
    instruments:
      {LC08: 'oli,tirs', LC09: 'oli,tirs', LO08: oli, LO09: oli, LT08: tirs, LT09: tirs, LE07: etm+,
       LT04: tm, LT05: tm, LM01: mss, LM02: mss, LM03: mss, LM04: mss, LM05: mss}
    gsd: {LC: 30, LO: 30, LT: 30, LE: 30, LM: 79}
  types:
    instruments: list
    gsd: number
    eo:center_wavelength: number
    eo:cloud_cover: number
    view:off_nadir: number
    view:sun_azimuth: number
    view:sun_elevation: number
  aggregation_facets: [product_id]
  search_facets: [platform, instruments, processing_level, tier, wrs_path, wrs_row]
aggregator:
  name: items
  version_facet: version
  version_of: [platform, instruments, processing_level, wrs_path, wrs_row, acquired]
