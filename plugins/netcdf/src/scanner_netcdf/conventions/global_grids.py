"""CF's HEALPix and reduced Gaussian mappings, whose cells are numbered instead of placed."""

import numpy as np

from scanner_core import Facets, to_box
from scanner_netcdf.cf.places import role_of
from scanner_netcdf.convention import Convention, Undetermined
from scanner_netcdf.layout import Layout


class GlobalGrids(Convention):
    def recognises(self, layout: Layout) -> bool:
        return bool(layout.having("indexing_scheme", "healpix_nside", "latitude_dimension"))

    def place(self, layout: Layout) -> Facets | None:
        if any(role_of(each) == "longitude" for each in layout.variables):
            return None
        for mapping in layout.having("grid_mapping_name"):
            south, north = -90.0, 90.0
            if (kind := mapping.text("grid_mapping_name")) == "healpix":
                cells = [12 * 4**n for n in mapping.numbers("refinement_level") if n < 30]
                cells += [12 * n**2 for n in mapping.numbers("healpix_nside")]
            elif kind == "reduced_gaussian" and (
                rows := layout.named_by(mapping, "latitude_dimension")
            ):
                cells = [v.values().sum() for v in layout.named_by(mapping, "points_per_latitude")]
                totals = layout.named_by(mapping, "accumulated_points_per_latitude")
                cells += [each.values().max() for each in totals]
                south, north = np.nanmin(rows[0].values()), np.nanmax(rows[0].values())
            else:
                continue
            if any(each in layout.dimensions.values() for each in cells):
                return {"bbox": to_box([-180, south, 180, north])}
            raise Undetermined(f"its `{kind}` grid covers part of the globe and has no longitudes")
        return None
