"""Works out a draft description from a sample of URIs, for `scanner init`."""
