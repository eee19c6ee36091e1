"""Google Drive as a source, through version 3 of its API."""
