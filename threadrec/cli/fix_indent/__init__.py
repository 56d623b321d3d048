"""`threadrec fix-indent`."""
