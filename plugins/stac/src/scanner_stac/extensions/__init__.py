"""The STAC extensions. Each module is a listener of the hook `extend_document`."""
