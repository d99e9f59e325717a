description: Media types, and sidecars that join their data. It applies along with every preset.
facets:
  extraction_methods:
    - name: media_type
sidecars:
  - label: checksum
    endings:
      [.md5, .sha1, .sha224, .sha256, .sha384, .sha512, .cksum, .md5sum, .sha1sum, .sha256sum,
       .sha512sum, .md5.txt, .sha256.txt]
  - label: checksum
    endings: [md5sums, sha1sums, sha256sums, sha512sums, md5sums.txt, sha256sums.txt, checksums.txt]
    by: folder
  - {label: index, endings: [.idx, .gbx9, .ncx3, .ncx4, .bai, .tbi]}
  - label: metadata
    endings: [.aux.xml, .cmr.xml, .hdf.xml, .hdf.met, .he5.xml, .h5.xml, .nc.xml, .tif.xml, .shp.xml]
  - label: metadata
    endings: [.tfw, .tifw, .tiffw, .jgw, .jpgw, .pgw, .pngw, .gfw, .j2w, .wld, .prj, .rpb]
    of: [.shp, .tif, .tiff, .jp2, .asc, .img, .png, .jpg, .jpeg, .gif]
  - {label: auxiliary, endings: [.shx, .dbf, .cpg, .sbn, .sbx, .qix, .qpj], of: [.shp]}
  - {label: auxiliary, endings: [.ovr, .msk]}
  - label: thumbnail
    endings:
      [.png, .jpg, .jpeg, .gif, .webp, _thumb.png, _thumb.jpg, .thumb.png, .thumb.jpg,
       _thumbnail.png, _thumbnail.jpg, _quicklook.png, _quicklook.jpg, _ql.png, _ql.jpg,
       _preview.png, _preview.jpg, _browse.png, _browse.jpg]
    may_be_data: true
  - label: metadata
    endings: [.xml, .json, _meta.xml, _metadata.xml, _metadata.json, _stac.json]
    may_be_data: true
