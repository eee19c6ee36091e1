"""One module for each part of the page. Each lists its addresses in `screens`."""
