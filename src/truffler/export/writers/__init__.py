"""One module for each family of formats. `export.formats` lists them."""
