description: Media types, and sidecars that join their data. It applies along with every preset.
facets:
  extraction_methods:
    - name: media_type
sidecars:
  - {label: checksum, regex: '(?i)\.(md5|sha(1|224|256|384|512)|cksum)(sum)?(\.txt)?$'}
  - {label: checksum, regex: '(?i)^(md5|sha\d+|check)sums?(\.txt)?$', by: folder}
  - {label: index, regex: '(?i)\.([0-9a-f]{5}\.)?idx$|\.(gbx9|ncx[234]|bai|tbi)$'}
  - label: metadata
    regex: '(?i)\.(aux\.xml|cmr\.xml|aux\.json)$|(?<=\.(hdf|he5|tif|shp))\.(xml|met)$|(?<=\.(h5|nc))\.xml$'
  - label: metadata
    regex: '(?i)\.(tfw|tifw|tiffw|jgw|jpgw|pgw|pngw|gfw|j2w|wld|prj|rpb)$'
    of: [.shp, .tif, .tiff, .jp2, .asc, .img, .png, .jpg, .jpeg, .gif]
  - {label: auxiliary, regex: '(?i)\.(shx|dbf|cpg|sbn|sbx|qix|qpj|fbn|fbx)$', of: [.shp]}
  - {label: auxiliary, regex: '(?i)\.(ovr|msk)$'}
  - label: thumbnail
    regex: '(?i)([-_.](thumb(nail)?(_small|_large)?|quick-?look|ql|preview|browse))?\.(png|jpe?g|gif|webp)$'
    may_be_data: true
  - {label: metadata, regex: '(?i)([-_.](meta|metadata|stac))?\.(xml|json)$', may_be_data: true}
