"""The web app of `threadrec serve`, and the page of `threadrec review`."""
